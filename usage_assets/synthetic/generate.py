"""Write made-up sessions to a home folder."""

import os
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from pathlib import Path

import msgspec

from usage_assets import clock
from usage_assets.synthetic import claude, codex, gemini
from usage_assets.synthetic.calls import Call, Totals
from usage_assets.synthetic.dice import Dice
from usage_assets.synthetic.workload import HOUR, Session, plan_calls, plan_sessions

WRITERS = {"claude": claude.files, "codex": codex.files, "gemini": gemini.files}
LINES_PER_FILE = 227


def generate_home(
    path: Path,
    *,
    end: date,
    lines: int = 250_000,
    days: int = 365,
    seed: int = 0,
    files: int | None = None,
    short_text: bool = False,
    zone: tzinfo = UTC,
) -> Totals:
    """Write Claude Code, Codex and Gemini CLI logs for the `days` days that end with `end`.

    `lines` and `files` are met roughly, and the totals returned are exact. A line averages 2.4 kB,
    or a third of that with `short_text`. Working hours are those of `zone`. No call lies in the
    future; for an `end` in the past, the same arguments give the same bytes.
    """
    dice = Dice(seed)
    dice.text_scale = 0.01 if short_text else 1
    midnight = datetime.combine(end + timedelta(days=1), time(), zone)
    sessions = plan_sessions(
        dice,
        lines=lines,
        files=files or lines // LINES_PER_FILE,
        days=[end - timedelta(days=back) for back in reversed(range(days))],
        zone=zone,
        deadline=min(midnight.timestamp(), _now()),
    )
    totals = Totals()
    for session in sessions:
        totals += Totals.of(session.all_calls)
        finished = max(call.at for call in session.all_calls) + 1
        for name, content in WRITERS[session.agent](dice, session):
            log = path / name
            log.parent.mkdir(parents=True, exist_ok=True)
            log.write_bytes(content)
            os.utime(log, (finished, finished))
    return totals


def generate_one_large_log(path: Path, *, size: int, end: date, seed: int = 0) -> Totals:
    """Write a home folder whose only log is a month-long Claude Code session of `size` bytes."""
    dice = Dice(seed)
    session = Session("claude", dice.uuid(), "/home/dev/storefront", "main", calls=[])
    log = path / f".claude/projects/-home-dev-storefront/{session.id}.jsonl"
    log.parent.mkdir(parents=True, exist_ok=True)
    first = datetime.combine(end - timedelta(days=30), time(), UTC).timestamp()
    totals = Totals()
    with log.open("wb") as file:
        while file.tell() < size:
            start = first + 30 * 24 * HOUR * file.tell() / size
            calls = plan_calls(dice, "claude-opus-4-6", start, count=50)
            file.write(_claude_lines(dice, session, calls))
            totals += Totals.of(calls)
    return totals


def newest_log(path: Path) -> Path:
    """The Claude Code session in a generated home folder that was written to last."""
    return max(path.glob(".claude/projects/*/*.jsonl"), key=lambda log: log.stat().st_mtime)


def append_call(log: Path, *, days_ago: int = 0) -> Totals:
    """Add one call to a generated Claude Code log, in a single write."""
    with log.open("rb") as file:
        opening = msgspec.json.decode(file.readline())
    session = Session("claude", opening["sessionId"], opening["cwd"], opening["gitBranch"], [])
    now = _now()
    dice = Dice(f"{log.name} {log.stat().st_size} {now}")
    call = Call(
        at=now - 1 - days_ago * 86400,
        model="claude-sonnet-4-6",
        follows_prompt=False,
        input=dice.randint(1, 9),
        output=dice.randrange(50, 900),
        cache_read=dice.randrange(20_000, 150_000),
        cache_write_1h=dice.randrange(200, 3000),
    )
    with log.open("ab") as file:
        file.write(_claude_lines(dice, session, [call]))
    return Totals.of([call])


def _claude_lines(dice: Dice, session: Session, calls: list[Call]) -> bytes:
    transcript = claude.Transcript(dice, session)
    transcript.add_calls(calls)
    return transcript.encode()


def _now() -> float:
    return clock.now().replace(tzinfo=UTC).timestamp()
