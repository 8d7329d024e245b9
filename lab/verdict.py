"""Compare a ledger with a recording's bill."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

from lab.agents import AGENTS
from lab.bill import TOKEN_KINDS, Call, Totals, totals
from lab.recording import Recording


def countable(recording: Recording, *, with_telemetry: bool = False) -> list[Call]:
    """The billed calls whose usage is on disk, which are those that a ledger must have."""
    agent = AGENTS[recording.agent]
    lost = set(agent.unlogged) - set(agent.exported if with_telemetry else ())
    return [call for call in recording.bill if call.purpose not in lost]


def differences(calls: Iterable[Call], events: Iterable[Mapping[str, Any]]) -> list[str]:
    """Where rows of usage_events and billed calls disagree, by model, speed and token kind."""
    billed = totals(calls)
    counted: Totals = Counter()
    for event in events:
        counted += Counter({(event["model"], event["speed"], k): event[k] for k in TOKEN_KINDS})
    return [
        f"{' '.join(key)}: billed {billed[key]}, counted {counted[key]}"
        for key in sorted(billed | counted)
        if billed[key] != counted[key]
    ]
