from lab.script import TASK, Agent, SideCall, Step, common_scenarios, use
from lab.service import KEY, URL

_START = 'qwen --yolo -p "$PROMPT"'
_RESUME = f"{_START} -c"
_BACKENDS = {
    "anthropic": "claude-sonnet-4-6",
    "gemini": "gemini-2.5-pro",
    "openai-responses": "gpt-5.6-luna",
}

QWEN = Agent(
    name="qwen",
    package="npm:@qwen-code/qwen-code",
    environment={
        "OPENAI_BASE_URL": f"{URL}/v1",
        "OPENAI_MODEL": "qwen3-coder-plus",
        "ANTHROPIC_BASE_URL": URL,
        "GOOGLE_GEMINI_BASE_URL": URL,
        **dict.fromkeys(("OPENAI_API_KEY", "ANTHROPIC_API_KEY", "GEMINI_API_KEY"), KEY),
    },
    settings={
        ".qwen/settings.json": {
            "security": {"auth": {"selectedType": "openai"}},
        }
    },
    logs=[".qwen/**/*.jsonl", ".qwen/projects/**/*.meta.json"],
    scenarios={
        **common_scenarios(
            _START, _RESUME, use("run_shell_command", command="ls"), f"{_RESUME} -m qwen3-max"
        ),
        "subagent": [
            Step(_START, [use("agent", description="Count", prompt=TASK, subagent_type="Explore")])
        ],
        "fork": [Step(_START), Step(f"{_RESUME} --fork-session"), Step(_RESUME)],
        "compaction": [Step(_START), Step(_RESUME), Step("qwen -c -p /compress"), Step(_RESUME)],
        "summary": [Step(_START), Step("qwen -c -p /summary"), Step(_RESUME)],
        "unsaved": [Step(f"{_START} --chat-recording=false")],
        "vendors": [
            Step(f"{_START} --auth-type {backend} -m {model}")
            for backend, model in _BACKENDS.items()
        ],
    },
    side_calls=[
        SideCall("memory", "Managed memory has TWO directories"),
        SideCall("compaction", "summarizes a conversation", "<state_snapshot>-</state_snapshot>"),
        SideCall("summary", "generate a comprehensive project summary"),
    ],
    hides_cache_writes=True,
    unlogged=["killed"],
)
