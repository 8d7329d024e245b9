from dataclasses import replace

from lab.script import TASK, Agent, Reply, SideCall, Step, common_scenarios, use
from lab.service import KEY, URL

_ASK = 'grok --always-approve -p "$PROMPT" -m'
_START = f"{_ASK} main"
_RESUME = f"{_START} -c"
_LIST = use("run_terminal_command", command="ls", description="List")
_COUNT = {"description": "Count", "prompt": TASK}
_MODELS = {
    "main": ("grok-4.5", "responses"),
    "other": ("grok-4.3", "responses"),
    "chat": ("deepseek-v4-pro", "chat_completions"),
    "claude": ("claude-sonnet-4-6", "messages"),
}
_CONFIG = "".join(
    f"""
[model.{name}]
model = "{model}"
api_backend = "{backend}"
base_url = "{URL}/v1"
api_key = "{KEY}"
context_window = 200000
"""
    for name, (model, backend) in _MODELS.items()
)

GROK = Agent(
    name="grok",
    package="npm:@xai-official/grok",
    needs_x86=True,
    settings={".grok/config.toml": _CONFIG},
    logs=[
        ".grok/sessions/*/*/updates.jsonl",
        ".grok/sessions/*/*/summary.json",
        ".grok/logs/unified.jsonl",
    ],
    scenarios={
        **common_scenarios(_START, _RESUME, _LIST, f"{_ASK} other -c"),
        # A turn's usage is logged when it ends, so its earlier calls are only in the debug log.
        "kill": [
            Step(_START),
            Step(_RESUME, [replace(_LIST, purpose="interrupted"), Reply(is_killed=True)]),
            Step(_RESUME),
        ],
        "subagent": [Step(_START, [use("spawn_subagent", **_COUNT)])],
        "foreground": [Step(_START, [use("spawn_subagent", **_COUNT, background=False)])],
        "fork": [Step(_START), Step(f"{_RESUME} --fork-session"), Step(_RESUME)],
        "compaction": [
            Step(_START),
            Step(_RESUME),
            Step("grok -c -m main -p /compact"),
            Step(_RESUME),
        ],
        "vendors": [Step(f"{_ASK} chat"), Step(f"{_ASK} claude")],
    },
    side_calls=[
        SideCall("title", "generating the session title"),
        SideCall("title", "Generate a session title"),
        SideCall("recap", "Write an ultra-short dashboard line"),
        SideCall("compaction", "produce a faithful, concise summary", "Greetings. " * 100),
    ],
    unlogged=["killed", "title", "recap", "compaction"],
)
