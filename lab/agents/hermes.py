from lab.agents.codex import CODEX
from lab.script import TASK, Agent, Reply, SideCall, Step, common_scenarios, program, use
from lab.service import KEY, URL

_START = 'hermes chat --yolo -Q -q "$PROMPT"'
_RESUME = f"{_START} -c"
_LIST = use("terminal", command="ls")
_OPENAI = f"OPENAI_API_KEY={KEY} OPENAI_BASE_URL={URL}/v1"
_SET = "hermes config set model"
_USE_CODEX = f"{_SET}.provider openai-api && {_SET}.api_mode codex_app_server"

HERMES = Agent(
    name="hermes",
    package="pypi:hermes-agent",
    settings={
        ".hermes/config.yaml": {
            "model": {
                "default": "qwen3-coder-plus",
                "provider": "custom",
                "base_url": f"{URL}/v1",
                "api_key": KEY,
                "context_length": 200_000,
            },
            "compression": {"protect_last_n": 2, "protect_first_n": 1},
        }
    },
    logs=[".hermes/state.db"],
    scenarios={
        **common_scenarios(_START, _RESUME, _LIST, f"{_RESUME} -m qwen3-max"),
        "subagent": [
            Step(_START, [use("delegate_task", goal=TASK), use("terminal", command="sleep 5")])
        ],
        "compaction": [
            Step(_START, [*[_LIST] * 6, Reply(tool=_LIST.tool, context_tokens=180_000)])
        ],
        "fork": [Step(program("hermes_branch.mjs"))],
        "codex": [
            Step(_START),
            Step(_USE_CODEX),
            Step(f"{_OPENAI} {_RESUME} -m gpt-5.5", [use("exec_command", cmd="ls")]),
            Step(f"{_OPENAI} {_RESUME} -m gpt-5.5"),
        ],
    },
    drives=[CODEX],
    side_calls=[
        SideCall("compaction", "You are a summarization agent"),
        SideCall("title", "Generate a short, descriptive title"),
    ],
    unlogged=["killed"],
)
