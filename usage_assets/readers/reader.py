"""What a reader is, and how the installed ones are found."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from importlib.metadata import entry_points
from pathlib import Path
from typing import Protocol

from msgspec import Struct

from usage_assets.readers.log import Log
from usage_assets.readers.message import Message

BY_MESSAGE_ID = "select *, message_id as call_id from messages"


class FileKind(Protocol):
    """One kind of file under a reader's roots."""

    @property
    def patterns(self) -> Sequence[str]:
        """Globs below a root, in which ** is any number of folders."""

    def companions(self, path: str) -> Iterable[str]:
        """Other files whose change means that this one must be read again."""

    def read(self, log: Log) -> Iterator[Message]: ...


class Rules(Struct, frozen=True, omit_defaults=True):
    """What a reader declares about counting. The ledger keeps it, in case the reader is removed."""

    calls: str = BY_MESSAGE_ID
    parts: str | None = None
    backends: list[str] = []
    drives: dict[str, str] = {}
    rank: int = 0
    has_local_ids: bool = False
    warms_up: bool = False
    is_plugin: bool = False


@dataclass(frozen=True)
class Reader:
    """An agent: where its logs are, how to parse them and how to count what they hold."""

    provider: str
    roots: Callable[[], Iterable[Path]]
    # The kinds of file that it reads. Plugins know the field by this name.
    sources: Sequence[FileKind]
    # A query that keeps the billable rows of `messages` and names each one's call in `call_id`.
    rules: str = BY_MESSAGE_ID
    # Raise it when parsing changes: logs that still exist are then read again.
    version: int = 1
    # The roots that exist of accounts besides the usual one, each with its label.
    accounts: Callable[[], Iterable[tuple[Path, str]]] = tuple
    # A query of what each total includes, where its rules cannot say that in `part_of`.
    parts: str | None = None
    # What any agent logs as the `vendor` of a call that it has made through this one.
    backends: Sequence[str] = ()
    # Other agents that this one can drive, by the `vendor` that it then logs, or "" for none.
    drives: Mapping[str, str] = field(default_factory=dict)
    # Of the agents that have logged one response, that of the highest rank counts it.
    rank: int = 0
    # Its ids are unique on one machine at most, as when sessions are numbered by the day.
    has_local_ids: bool = False
    # Its telemetry also exports requests that only warm a connection. They have no output.
    warms_up: bool = False
    # False if its files carry other agents' calls, as telemetry does. Each names its provider.
    is_agent: bool = True
    # Set when it is loaded.
    is_plugin: bool = False

    @property
    def counting(self) -> Rules:
        declared = (list(self.backends), dict(self.drives), self.rank, self.has_local_ids)
        return Rules(self.rules, self.parts, *declared, self.warms_up, self.is_plugin)


def rules_beside(module_file: str, suffix: str = "") -> str:
    module = Path(module_file)
    return module.with_name(f"{module.stem}{suffix}.sql").read_text(encoding="utf-8")


def with_remainders() -> str:
    """Rules under which each call is a part of the total that its request_id names."""
    return "select *, message_id as call_id, request_id as part_of from messages"


@cache
def installed_readers() -> tuple[dict[str, Reader], dict[str, str]]:
    """The readers that load, by provider, and the fault of each entry point that does not."""
    readers, faults = {}, {}
    for entry in sorted(entry_points(group="usage_assets.readers"), key=lambda entry: entry.name):
        try:
            reader = entry.load()
        except Exception as error:
            faults[entry.name] = f"the reader failed to load ({type(error).__name__}: {error})"
            continue
        if not isinstance(reader, Reader):
            faults[entry.name] = f"{entry.value} is not a Reader"
        elif reader.provider in readers:
            faults[entry.name] = f"{entry.value} is a second reader for {reader.provider}"
        else:
            is_plugin = not entry.module.startswith("usage_assets.")
            readers[reader.provider] = replace(reader, is_plugin=is_plugin)
    return readers, faults


def agents_read() -> list[str]:
    """The providers that have a reader. Telemetry is none: its calls are other agents'."""
    return [name for name, reader in installed_readers()[0].items() if reader.is_agent]
