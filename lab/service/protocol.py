"""What the service needs to know of a vendor's API."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from lab.bill import Call
from lab.script import Reply

Json = dict[str, Any]


@dataclass(frozen=True)
class Protocol:
    vendor: str
    id_prefix: str
    # The answer in one piece, and as a stream whose last `closing_events` finish it.
    whole: Callable[[Call, Reply], Json]
    stream: Callable[[Call, Reply], Iterator[Json]]
    closing_events: int
    last_line: bytes = b""
