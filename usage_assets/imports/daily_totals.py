"""ccusage's daily totals, as a source. Each counts for what its day's calls leave out."""

from datetime import UTC, datetime, time, timedelta
from hashlib import blake2b
from pathlib import Path
from zoneinfo import ZoneInfo

import msgspec

from usage_assets.decoding import storable
from usage_assets.imports.ccusage import Total
from usage_assets.ledger.archive.logs import Ingested, Progress
from usage_assets.ledger.archive.records import archive_staged
from usage_assets.ledger.store.days import ledger_zone
from usage_assets.ledger.store.ledger import Ledger, insert_rows
from usage_assets.words import counted

SESSION = "ccusage"
_STAGE = """
    create or replace temp table staged as
    select * exclude (session_key, match_key, response_key, request_key, load_id, loaded_at),
        null::varchar as parent_session_id, null::varchar as limits
    from raw_messages limit 0
"""


class DailyTotals:
    name, is_remote = "import", False

    def __init__(self, totals: list[Total], path: Path) -> None:
        self.totals, self.path = totals, path

    def version(self) -> str:
        return ""

    def read(self, ledger: Ledger, *, force: bool, progress: Progress | None) -> Ingested:
        zone = ledger_zone(ledger)
        ledger.execute(_STAGE)
        blank = dict.fromkeys(name for name, *_ in ledger.execute("from staged").description)
        insert_rows(ledger, "staged", [blank | self._row(total, zone) for total in self.totals])
        with ledger.transaction():
            return Ingested(files=1, messages=archive_staged(ledger))

    def notes(self, ledger: Ledger) -> list[str]:
        """What became of each agent's days."""
        query = "select distinct provider, day from usage_events where grain = 'day'"
        standing = set(ledger.execute(query).fetchall())
        notes = []
        for provider in sorted({total.provider for total in self.totals}):
            days = {(provider, total.day) for total in self.totals if total.provider == provider}
            notes.append(f"{provider}: {counted(len(days & standing), 'day')} as daily totals")
            if left := len(days - standing):
                notes[-1] += f"; {left:,} that the ledger's calls already cover"
        if guessed := {
            t.day for t in self.totals if t.is_guessed and (t.provider, t.day) in standing
        }:
            notes.append(
                f"Several agents ran on {counted(len(guessed), 'day')}, so each model went to its "
                "usual agent. Importing `ccusage daily --json --by-agent` makes that exact."
            )
        return notes

    def _row(self, total: Total, zone: ZoneInfo) -> dict[str, object]:
        model = total.model
        day_end = datetime.combine(total.day + timedelta(days=1), time(), zone).astimezone(UTC)
        day_start = datetime.combine(total.day, time(), zone)
        is_regular = day_end - day_start == timedelta(days=1)
        digest = blake2b(msgspec.json.encode(total), digest_size=8)
        return {
            "provider": total.provider,
            "account": "default",
            "message_id": f"{SESSION}:{total.day}:{model.model_name}",
            "match_on": f"{SESSION}:{total.day}",
            "revision": 1 if total.is_guessed else 2,
            "session_id": SESSION,
            "turn_id": None if is_regular else f"{day_start.timestamp() * 1000:.0f}",
            "ts": day_end.replace(tzinfo=None) - timedelta(hours=12),
            "model": model.model_name,
            "grain": "day",
            "caveat": "daily_total",
            "input_tokens": model.input_tokens,
            "output_tokens": model.output_tokens,
            "cache_read_tokens": model.cache_read_tokens,
            "cache_create_tokens": model.cache_creation_tokens,
            "reported_cost_usd": model.cost,
            "record_key": int.from_bytes(digest.digest()),
            "source_root": "",
            "source_path": storable(str(self.path.absolute())),
        }
