"""One made-up developer's work: which agent ran when, on what, and the tokens that it used."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import date, datetime, time, tzinfo

from usage_assets.synthetic.calls import MAX_PROMPT_TOKENS, Call
from usage_assets.synthetic.dice import Dice

HOUR = 3600
AGENTS = {"claude": 66, "codex": 25, "gemini": 9}
MODELS = {
    "claude": {"claude-opus-4-6": 55, "claude-sonnet-4-6": 45},
    "codex": {"gpt-5.4": 65, "gpt-5.3-codex": 35},
    "gemini": {"gemini-3.1-pro-preview": 70, "gemini-3-flash-preview": 30},
}
SUBAGENT_MODELS = {"claude-haiku-4-5-20251001": 70, "claude-sonnet-4-6": 30}
PROJECTS = {
    "storefront": 32,
    "billing-api": 24,
    "data-pipeline": 18,
    "mobile-app": 12,
    "infra": 8,
    "docs-site": 4,
    "dotfiles": 2,
}
TOPICS = ("APP-12-search", "fix/timeouts", "APP-31-export", "chore/upgrade", "APP-7-login", "audit")
WEEKDAYS = (1.0, 1.1, 1.1, 1.0, 0.8, 0.15, 0.1)
START_HOURS = {8: 2, 9: 6, 10: 7, 11: 5, 12: 2, 13: 5, 14: 7, 15: 6, 16: 4, 17: 2, 20: 1, 22: 1}

# What the writers come to on average, copies included. They turn a size in lines into calls.
LINES_PER_CALL = {"claude": 4.45, "codex": 7.8, "gemini": 2.7}
FILES_PER_SESSION = 1.35


@dataclass
class Session:
    agent: str
    id: str
    cwd: str
    branch: str
    calls: list[Call]
    # Subagents for Claude Code, forks for Codex. Each gets a file of its own.
    children: list[list[Call]] = field(default_factory=list)

    @property
    def all_calls(self) -> list[Call]:
        return [call for thread in (self.calls, *self.children) for call in thread]


def plan_sessions(
    dice: Dice, *, lines: int, files: int, days: list[date], zone: tzinfo, deadline: float
) -> Iterator[Session]:
    """Busy weekdays, growing use, and one day on which an agent was left looping."""
    runaway_lines = lines * min(0.1, 7 / len(days))
    count = max(1, round(files / FILES_PER_SESSION) - 1)
    sizes = [dice.size(100, spread=1.0, limit=1200) for _ in range(count)]
    lines_per_size = (lines - runaway_lines) / sum(sizes)
    for day, size in zip(_spread_over(dice, days, sizes), sizes, strict=True):
        start = datetime.combine(day, time(dice.pick(START_HOURS), dice.randrange(60)), zone)
        agent = dice.pick(AGENTS)
        call_count = max(1, round(size * lines_per_size / LINES_PER_CALL[agent]))
        yield _ending_by(deadline, _session(dice, agent, start, call_count))

    start = datetime.combine(days[len(days) * 7 // 8], time(9), zone)
    call_count = max(1, round(runaway_lines / LINES_PER_CALL["claude"]))
    calls = plan_calls(dice, "claude-opus-4-6", start.timestamp(), call_count, prompt_rate=0.002)
    runaway = Session("claude", dice.uuid(), "/home/dev/data-pipeline", "fix/flaky-tests", calls)
    yield _ending_by(deadline, runaway)


def plan_calls(
    dice: Dice,
    model: str,
    start: float,
    count: int,
    *,
    prompt_rate: float = 0.2,
    is_subagent: bool = False,
) -> list[Call]:
    """One conversation: each call rereads the context from the cache and adds to it."""
    calls: list[Call] = []
    at, context = start, 0
    pace = min(1, 900 / count)
    for index in range(count):
        follows_prompt = index == 0 or dice.chance(prompt_rate)
        at += 2 + pace * dice.size(60 if follows_prompt else 8, limit=HOUR)
        added = dice.size(900, limit=30_000)
        if context == 0 or context + added > MAX_PROMPT_TOKENS:  # The start, or a compaction.
            context, added = 0, dice.randrange(14_000, 26_000)
        cached = 0 if dice.chance(0.02 if model.startswith("claude") else 0.07) else context
        context += added
        call = Call(at, model, follows_prompt, context - cached, dice.size(300, 1, 16_000), cached)
        if model.startswith("claude"):
            written, call.input = call.input, dice.randint(1, 9)
            if is_subagent:
                call.cache_write_5m = written
            else:
                call.cache_write_1h = written
        calls.append(call)
    return calls


def _spread_over(dice: Dice, days: list[date], sizes: list[int]) -> Iterator[date]:
    """A day for each session, so that each day gets about its share of the work."""
    shares = [
        WEEKDAYS[day.weekday()] * (1 + 1.5 * index / len(days)) * dice.uniform(0.7, 1.3)
        for index, day in enumerate(days)
    ]
    size_per_share = sum(sizes) / sum(shares)
    index, room = 0, shares[0] * size_per_share
    for size in sizes:
        while room < size / 2 and index < len(days) - 1:
            index += 1
            room += shares[index] * size_per_share
        room -= size
        yield days[index]


def _session(dice: Dice, agent: str, start: datetime, call_count: int) -> Session:
    project = dice.pick(PROJECTS)
    topic = TOPICS[(start.toordinal() // 14 + len(project)) % len(TOPICS)]
    model = dice.pick(MODELS[agent])
    child_count = 0
    if agent == "claude" and call_count >= 12:
        child_count = dice.pick({0: 66, 1: 18, 2: 9, 3: 7})
    elif agent == "codex" and call_count >= 12:
        child_count = dice.chance(0.05)
    child_size = call_count // 6
    calls = plan_calls(dice, model, start.timestamp(), call_count - child_count * child_size)
    children = [
        plan_calls(dice, model, calls[-1].at + 300, child_size)
        if agent == "codex"
        else plan_calls(
            dice,
            dice.pick(SUBAGENT_MODELS),
            dice.choice(calls).at,
            child_size,
            prompt_rate=0,
            is_subagent=True,
        )
        for _ in range(child_count)
    ]
    branch = "main" if dice.chance(0.35) else topic
    return Session(agent, dice.uuid(), f"/home/dev/{project}", branch, calls, children)


def _ending_by(deadline: float, session: Session) -> Session:
    calls = session.all_calls
    overrun = max(call.at for call in calls) + 60 - deadline
    for call in calls:
        call.at -= max(0, overrun)
    return session
