"""Compare a ledger with a recording's bill."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

from msgspec.structs import replace

from lab.agents import AGENTS
from lab.bill import TOKEN_KINDS, Call, Totals, totals
from lab.recording import Recording
from lab.script import Agent


def countable(recording: Recording, *, with_telemetry: bool = False) -> list[Call]:
    """The billed calls whose usage is on disk, which are those that a ledger must have."""
    agent = AGENTS[recording.agent]
    lost = set(agent.unlogged) - set(agent.exported if with_telemetry else ())
    return [_as_logged(call, agent) for call in recording.bill if call.purpose not in lost]


def _as_logged(call: Call, agent: Agent) -> Call:
    if call.purpose in agent.unnamed:
        call = replace(call, model="unknown")
    if call.purpose in agent.without_reasoning:
        call = replace(call, output_tokens=call.output_tokens - call.reasoning_tokens)
    if agent.hides_cache_writes:
        uncached = call.input_tokens + call.cache_create_tokens
        call = replace(call, input_tokens=uncached, cache_create_tokens=0, cache_create_1h_tokens=0)
    return call


def differences(calls: Iterable[Call], events: Iterable[Mapping[str, Any]]) -> list[str]:
    """Where rows of usage_events and billed calls disagree, by model, speed and token kind."""
    billed = totals(calls)
    counted: Totals = Counter()
    for event in events:
        # OpenCode names a tier in the model's name, and Droid numbers the user's own models.
        model = re.sub(r"^custom:(.+)-\d+$", r"\1", event["model"].removesuffix("-fast"))
        counted += Counter({(model, event["speed"], k): event[k] for k in TOKEN_KINDS})
    return [
        f"{' '.join(key)}: billed {billed[key]}, counted {counted[key]}"
        for key in sorted(billed | counted)
        if billed[key] != counted[key]
    ]
