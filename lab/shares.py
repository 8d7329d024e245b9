"""The table in docs/agents.md: how much of each agent's bill is counted."""

from collections import Counter
from collections.abc import Sequence

from lab.agents import AGENTS
from lab.recording import Recording
from lab.script import Agent
from lab.verdict import countable

_HEADER = """\
| Package | Version | Scenarios | Billed calls | Counted | With telemetry | Missing |
|---|---|--:|--:|--:|--:|---|"""


def shares(recordings: Sequence[Recording]) -> str:
    """True once every recording agrees with the ledger, which `make lab` and the tests check."""
    rows = (
        _row(agent, runs)
        for name, agent in AGENTS.items()
        if (runs := [one for one in recordings if one.agent == name])
    )
    return "\n".join((_HEADER, *rows))


def _row(agent: Agent, runs: Sequence[Recording]) -> str:
    purposes = Counter(call.purpose for run in runs for call in run.bill)
    billed = purposes.total()

    def share(with_telemetry: bool) -> str:
        counted = sum(len(countable(run, with_telemetry=with_telemetry)) for run in runs)
        return f"{counted} ({counted / billed:.0%})"

    gaps = [f"{purposes[purpose]} {purpose}" for purpose in agent.unlogged]
    for detail, lacking in (("model", agent.unnamed), ("reasoning", agent.without_reasoning)):
        gaps += [f"the {detail} of {' and '.join(lacking)} calls"] * bool(lacking)
    gaps += ["which input was a cache write"] * agent.hides_cache_writes
    cells = (
        f"`{agent.package.partition(':')[2]}`",
        ", ".join(sorted({run.version for run in runs})),
        len(runs),
        billed,
        share(False),
        share(True) if agent.exported else "",
        ", ".join(gaps),
    )
    return f"| {' | '.join(map(str, cells))} |"
