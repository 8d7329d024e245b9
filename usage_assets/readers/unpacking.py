"""Zstandard as a stream. The library's own reader takes a file that is cut short for whole."""

import io
from typing import IO, Any

import zstandard

from usage_assets.readers.log import UnreadableError

# Small, because a piece can unpack to 32,768 times its size.
_PIECE_BYTES = 4096


class Unpacked(io.RawIOBase):
    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._frame = zstandard.ZstdDecompressor().decompressobj()
        self._ready = io.BytesIO()
        self._offset = 0

    def readable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._offset

    def readinto(self, buffer: Any) -> int:
        while not (size := self._ready.readinto(buffer)):
            piece = self._frame.unused_data or self._file.read(_PIECE_BYTES)
            if not piece:
                if not self._frame.eof:
                    raise UnreadableError("the Zstandard data is cut short")
                break
            if self._frame.eof:
                self._frame = zstandard.ZstdDecompressor().decompressobj()
            try:
                self._ready = io.BytesIO(self._frame.decompress(piece))
            except zstandard.ZstdError:
                raise UnreadableError("not valid Zstandard data") from None
        self._offset += size
        return size
