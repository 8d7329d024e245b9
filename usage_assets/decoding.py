"""What users save or type, as text."""

import os

# In order of preference: bytes that are valid UTF-8 are hardly ever anything else.
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
NOT_TEXT = "not text in UTF-8, UTF-16 or Windows-1252"


def text_of(data: bytes) -> str | None:
    """A file's text without its byte order mark, or None if it fits no encoding."""
    from charset_normalizer import from_bytes

    # Left to judge which looks most like prose, it takes `€uro` in UTF-8 for Windows-1252.
    matches = from_bytes(data, cp_isolation=_ENCODINGS, threshold=1.0)
    best = min(matches, key=lambda match: _ENCODINGS.index(match.encoding), default=None)
    return None if best is None else str(best)


def as_typed(text: str) -> str:
    """Text that DuckDB takes. Bytes of an argument that are no UTF-8 are escaped, as in paths."""
    return text.encode("utf-8", "surrogateescape").decode("utf-8", "backslashreplace")


def storable(path: str) -> str:
    """A file name need not be UTF-8, but what DuckDB stores must be."""
    return path if path.isascii() else os.fsencode(path).decode("utf-8", "backslashreplace")
