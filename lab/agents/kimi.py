"""Kimi Code, and Kimi CLI, which it replaces."""

from lab.script import TASK, Agent, Reply, Scenarios, SideCall, Step, common_scenarios, use
from lab.service import KEY, URL

_CODE = 'kimi -p "$PROMPT"'
_CLI = 'kimi --print -p "$PROMPT"'
# Outside the terminal interface, only its web server forks a session.
_FORK = (
    "kimi web --no-open & curl -fsS --retry 30 --retry-delay 1 --retry-connrefused "
    """--json '{"turn_index": 0}' 127.0.0.1:5494/api/sessions/$(ls ~/.kimi/sessions/*)/fork"""
)
_CONFIG = f"""
default_model = "main"
providers.moonshot = {{ type = "kimi", base_url = "{URL}/v1", api_key = "{KEY}" }}
models.main = {{ provider = "moonshot", model = "kimi-k2.5", max_context_size = 262144 }}
models.other = {{ provider = "moonshot", model = "kimi-k2.6", max_context_size = 262144 }}
"""


def _scenarios(start: str, shell: str) -> Scenarios:
    resume = f"{start} --continue"
    return {
        **common_scenarios(
            start, f"{resume} -m main", use(shell, command="ls"), f"{resume} -m other"
        ),
        "subagent": [Step(start, [use("Agent", description="Count", prompt=TASK)])],
        "compaction": [Step(start), Step(resume, [Reply(context_tokens=240_000)]), Step(resume)],
    }


KIMI_CODE = Agent(
    name="kimi-code",
    package="npm:@moonshot-ai/kimi-code",
    settings={".kimi-code/config.toml": _CONFIG},
    logs=[".kimi-code/**/*.jsonl", ".kimi-code/**/state.json"],
    scenarios={
        **_scenarios(_CODE, "Bash"),
        "fork": [Step(_CODE), Step("kimi fork --yes"), Step(f"{_CODE} --continue")],
    },
    side_calls=[SideCall("compaction", "You are about to run out of context")],
    unlogged=["killed"],
)

KIMI_CLI = Agent(
    name="kimi-cli",
    package="pypi:kimi-cli",
    last_release="1.51.0",
    settings={".kimi/config.toml": _CONFIG},
    logs=[".kimi/sessions/**/*.json*", ".kimi/kimi.json"],
    scenarios={
        **_scenarios(_CLI, "Shell"),
        "fork": [Step(_CLI), Step(_FORK), Step(f"{_CLI} -S $(ls -t ~/.kimi/sessions/* | head -1)")],
    },
    side_calls=[SideCall("compaction", "assistant that compacts conversation")],
    unlogged=["killed", "compaction"],
    unnamed=["turn", "subagent"],
)
