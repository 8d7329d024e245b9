"""OpenClaw: the entries of pi, in files and then in SQLite, and a mirror of Codex turns."""

from collections import defaultdict
from collections.abc import Iterator
from io import BufferedReader, BytesIO
from pathlib import Path

from usage_assets.readers import (
    Database,
    JsonLines,
    Log,
    Message,
    Reader,
    Record,
    Sqlite,
    decode,
    folder,
)
from usage_assets.readers.agents.pi import Body, Entry, Session
from usage_assets.readers.sources import MAX_RECORD_BYTES

# Where Codex's own log of a thread has been read, that is the one that counts.
_RULES = """
select *, message_id as call_id
from messages
where origin_session_id is null
    or origin_session_id not in (select session_id from raw_sessions where provider = 'codex')
"""
_PATTERNS = [
    "agents/*/sessions/*.jsonl",
    "agents/*/sessions/*.jsonl.reset.*",
    "agents/*/sessions/*.jsonl.deleted.*",
    "agents/*/session-sqlite-import-archive/*.jsonl.imported-*",
    "agents/*/*/session-sqlite-import-archive/*.jsonl.imported-*",
]


class Transcript(Session):
    def parse(self, entry: Entry, log: Log) -> Iterator[Message]:
        body = entry.message if isinstance(entry.message, Body) else Body()
        if (body.provider, body.model) == ("openclaw", "delivery-mirror"):
            return
        writer, _, rest = (body.idempotency_key or "").partition(":")
        for message in Session.parse(self, entry, log):
            if message.role == "call" and writer == "codex-app-server":
                message.origin_session_id, message.grain = rest.partition(":")[0], "turn"
            yield message


class Row(Record):
    session_id: str
    event_json: str | None = None
    event_zstd: bytes | None = None


def _read_database(db: Database, log: Log) -> Iterator[Message]:
    transcripts: dict[str, Transcript] = defaultdict(Transcript)

    def parse(row: Row) -> Iterator[Message]:
        transcript = transcripts[row.session_id]
        transcript.id = row.session_id
        return transcript.parse(decode(row.event_json or _unpacked(row), Entry), log)

    # Whole sessions, because an entry can take its model from an earlier one.
    unread = db.unread("transcript_events", "session_id, seq, created_at")
    changed = f"session_id in (select session_id from transcript_events where {unread})"
    return log.each(db.rows("transcript_events", Row, changed, "session_id, seq"), parse)


def _unpacked(row: Row) -> bytes:
    from usage_assets.readers.unpacking import Unpacked

    return BufferedReader(Unpacked(BytesIO(row.event_zstd or b""))).read(MAX_RECORD_BYTES)


def _roots() -> list[Path]:
    earlier = [Path.home() / name for name in (".clawdbot", ".moltbot", ".moldbot")]
    return [folder("OPENCLAW_STATE_DIR", "~/.openclaw"), *earlier]


OPENCLAW = Reader(
    "openclaw",
    _roots,
    [
        JsonLines(_PATTERNS, Entry, Transcript),
        Sqlite(["agents/*/agent/openclaw-agent.sqlite"], _read_database),
    ],
    _RULES,
)
