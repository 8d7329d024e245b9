"""Runs stampers on pages of events. Whatever a stamper does, it can only add columns."""

import logging
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import UTC, date, datetime
from decimal import Decimal
from importlib.metadata import entry_points

import msgspec

from usage_assets.stampers import Page, Stamper

_COLUMN_NAME = re.compile(r"(?!rowid$)[a-z_][a-z0-9_]{0,62}")

logger = logging.getLogger(__name__)


class Stampers:
    """Those of these names that start. One that fails is skipped, with one warning."""

    def __init__(self, names: Sequence[str]) -> None:
        self.started: dict[str, Stamper] = {}
        # The columns that each stamper has given, and the SQL types seen in each column.
        self.given: dict[str, set[str]] = defaultdict(set)
        self.types: dict[str, set[str]] = defaultdict(set)
        self._warned: set[str] = set()
        installed = entry_points(group="usage_assets.stampers")
        for name in dict.fromkeys(names):
            if name not in installed.names:
                self._warn(name, f"is unknown; installed: {', '.join(sorted(installed.names))}")
                continue
            try:
                stamper = installed[name].load()()
                if not callable(stamper):
                    raise TypeError("its factory did not return a callable")
            except (Exception, SystemExit) as error:
                self._warn(name, f"could not start ({type(error).__name__}: {error})")
            else:
                self.started[name] = stamper

    def stamp(self, page: Page) -> Iterator[dict[str, str]]:
        """A row for each value that is added: its event_id, its column's name and its text."""
        added: Page = [{} for _ in page]
        for name, stamper in self.started.items():
            try:
                result = stamper([row | stamps for row, stamps in zip(page, added, strict=True)])
                additions = _additions(page, added, list(result))
            except (Exception, SystemExit) as error:
                self._warn(name, f"failed ({type(error).__name__}: {error})")
                continue
            for stamps, more in zip(added, additions, strict=True):
                stamps |= more
                self.given[name] |= more.keys()
        for row, stamps in zip(page, added, strict=True):
            for column, value in stamps.items():
                kind, text = _typed(value)
                self.types[column].add(kind)
                yield {"event_id": row["event_id"], "name": column, "value": text}

    def _warn(self, name: str, problem: str) -> None:
        if name not in self._warned:
            self._warned.add(name)
            logger.warning("Skipped the stamper %r, which %s.", name, problem)


def _additions(page: Page, earlier: Page, result: Page) -> Page:
    """What a stamper added to each row. Raises ValueError if it did anything else."""
    by_id = {row.get("event_id"): row for row in result}
    if len(result) != len(page) or any(row["event_id"] not in by_id for row in page):
        raise ValueError("it may not drop or add rows")
    additions: Page = []
    for row, stamps in zip(page, earlier, strict=True):
        additions.append({})
        for key, value in by_id[row["event_id"]].items():
            column = key.lower()
            if column in row:
                if value != row[column]:
                    raise ValueError(f"it may not change {column}")
            elif not _COLUMN_NAME.fullmatch(column):
                raise ValueError(f"{key!r} is not a column name of letters, digits and _")
            elif value is not None and value != stamps.get(column):
                # Whatever cannot be stored must fail here, where it costs only this stamper.
                _typed(value)[1].encode()
                additions[-1][column] = value
    return additions


def _typed(value: object) -> tuple[str, str]:
    """The SQL type of a stamp, and its value as text that casts to that type."""
    match value:
        case bool():
            return "BOOLEAN", str(value).lower()
        case int() if abs(value) < 2**63:
            return "BIGINT", str(int(value))
        case float() | Decimal():
            return "DOUBLE", str(float(value))
        case datetime():
            instant = value.astimezone(UTC).replace(tzinfo=None) if value.tzinfo else value
            return "TIMESTAMP", str(instant)
        case date():
            return "DATE", str(value)
        case list() | dict():
            return "VARCHAR", msgspec.json.encode(value).decode()
    return "VARCHAR", str(value)
