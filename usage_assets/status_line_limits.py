"""The limits that Claude Code has handed to the status line, as a source. It logs them nowhere."""

import os
from datetime import datetime
from pathlib import Path

import msgspec

from usage_assets.decoding import storable
from usage_assets.ledger.archive.logs import Ingested, Progress
from usage_assets.ledger.store.ledger import Ledger, insert_rows
from usage_assets.readers import Limit
from usage_assets.readers.scan import Root, Scan, find_roots

_NAMES = "[0-9a-f]" * 16 + ".json"


class _Window(Limit):
    limit_name: str | None


class _Reading(msgspec.Struct):
    read_at: datetime
    windows: list[_Window]
    transcript: str | None


class StatusLineLimits:
    name, is_remote = "statusline", False

    def version(self) -> str:
        """The status line loads its own readings, and they are no reason for a Dagster run."""
        return ""

    def read(self, ledger: Ledger, *, force: bool, progress: Progress | None) -> Ingested:
        if not (paths := sorted(filter(Path.is_file, ledger.home.status_line_limits.glob(_NAMES)))):
            return Ingested()
        found = find_roots(ledger.config)
        ledger.execute("create or replace temp table told as from limit_readings limit 0")
        insert_rows(ledger, "told", [row for path in paths for row in _rows(path, found)])
        with ledger.transaction():
            ledger.execute(
                "insert into limit_readings from told anti join limit_readings using (record_key)"
            )
        for path in paths:
            path.unlink()
        return Ingested()


def _rows(path: Path, found: Scan) -> list[dict[str, object]]:
    try:
        reading = msgspec.json.decode(path.read_bytes(), type=_Reading)
    except (msgspec.DecodeError, UnicodeError, OSError):
        return []  # A power cut or the disk has damaged it. The next message brings another.
    root = _holder(reading.transcript, found.turned_off + found.roots)
    if root in found.turned_off:
        return []
    shared = {
        "provider": "claude",
        "account": root.account if root else "default",
        "read_at": reading.read_at,
        "record_key": int(path.stem, 16),
        "source_root": storable(root.path) if root else "",
    }
    return [msgspec.structs.asdict(window) | shared for window in reading.windows]


def _holder(transcript: str | None, roots: list[Root]) -> Root | None:
    if not transcript or "\0" in transcript:
        return None
    path = Path(os.path.realpath(transcript))
    own = (root for root in roots if root.provider == "claude")
    return next((root for root in own if path.is_relative_to(os.path.realpath(root.path))), None)
