"""Zstandard as a stream that gives all that is sound before it fails."""

import io
import sys
from typing import IO, Any

from usage_assets.readers.log import UnreadableError

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd


class Unpacked(io.RawIOBase):
    def __init__(self, file: IO[bytes]) -> None:
        self._stream = zstd.ZstdFile(file)

    def readable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._stream.tell()

    def readinto(self, buffer: Any) -> int:
        try:
            return self._stream.readinto1(buffer)
        except EOFError:
            raise UnreadableError("the Zstandard data is cut short") from None
        except zstd.ZstdError:
            raise UnreadableError("not valid Zstandard data") from None
