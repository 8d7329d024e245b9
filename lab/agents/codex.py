from lab.script import TASK, Agent, Reply, SideCall, Step, common_scenarios, program, use
from lab.service import KEY, URL

_START = 'codex exec "$PROMPT"'
_RESUME = 'codex exec resume --last "$PROMPT"'
_THREAD = "$(basename ~/.codex/sessions/*/*/*/*.jsonl .jsonl | tail -c 37)"
_WAIT = use("exec_command", cmd="sleep 5")
_CONFIG = f"""
model = "gpt-5.5"
model_provider = "lab"
sandbox_mode = "danger-full-access"
model_auto_compact_token_limit = 100000

[model_providers.lab]
name = "lab"
base_url = "{URL}/v1"
env_key = "LAB_KEY"
wire_api = "responses"

[otel]
exporter = {{ otlp-http = {{ endpoint = "{URL}/v1/logs", protocol = "json" }} }}
"""

CODEX = Agent(
    name="codex",
    package="npm:@openai/codex",
    environment={"LAB_KEY": KEY},
    settings={".codex/config.toml": _CONFIG},
    logs=[".codex/sessions/**/*"],
    scenarios={
        **common_scenarios(
            _START, _RESUME, use("exec_command", cmd="ls"), f"{_RESUME} -m gpt-5.6-luna"
        ),
        "subagent": [Step(_START, [use("multi_agent_v1.spawn_agent", message=TASK), _WAIT])],
        "fork": [Step(_START), Step(f'codex exec fork {_THREAD} "$PROMPT"'), Step(_RESUME)],
        "compaction": [Step(_START, [Reply(context_tokens=120_000)]), Step(_RESUME)],
        "tier": [Step(program("codex_tiers.mjs")), Step(_RESUME)],
        "fast": [Step(f"{_START} -c service_tier=fast"), Step(_RESUME)],
    },
    side_calls=[SideCall("compaction", "CONTEXT CHECKPOINT COMPACTION")],
    unlogged=["killed"],
)
