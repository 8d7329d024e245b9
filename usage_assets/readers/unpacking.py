"""Compressed data as a stream that gives all that is sound before it fails."""

import gzip
import io
import sys
import zlib
from typing import IO, Any

from usage_assets.readers.log import UnreadableError

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

__all__ = ["Unpacked", "zstd"]


class Unpacked(io.RawIOBase):
    def __init__(self, file: IO[bytes], is_gzip: bool = False) -> None:
        self._stream = gzip.GzipFile(fileobj=file) if is_gzip else zstd.ZstdFile(file)
        self._format = "gzip" if is_gzip else "Zstandard"

    def readable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._stream.tell()

    def readinto(self, buffer: Any) -> int:
        try:
            return self._stream.readinto1(buffer)
        except EOFError:
            raise UnreadableError(f"the {self._format} data is cut short") from None
        except (zstd.ZstdError, gzip.BadGzipFile, zlib.error):
            raise UnreadableError(f"not valid {self._format} data") from None
