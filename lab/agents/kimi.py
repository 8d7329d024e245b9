"""Kimi Code, and Kimi CLI, which it replaces."""

from lab.script import TASK, Agent, Reply, Scenarios, SideCall, Step, common_scenarios, use
from lab.service import KEY, URL

_CODE = 'kimi -p "$PROMPT"'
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
    scenarios=_scenarios('kimi --print -p "$PROMPT"', "Shell"),
    side_calls=[SideCall("compaction", "assistant that compacts conversation")],
    unlogged=["killed", "compaction"],
    unnamed=["turn", "subagent"],
)
