from lab.script import TASK, Agent, Reply, SideCall, Step, common_scenarios, use
from lab.service import KEY, URL

_GOOSE = "goose-binary-linux-x64"
_START = f'{_GOOSE} run -t "$PROMPT"'
_RESUME = f"{_START} --resume --model claude-sonnet-4-6"
_OTHERS = ("openai --model gpt-5.5", "openai --model gpt-4.1", "google --model gemini-2.5-pro")

GOOSE = Agent(
    name="goose",
    package=f"npm:@aaif/{_GOOSE}",
    needs_x86=True,
    environment={
        "GOOSE_PROVIDER": "anthropic",
        "GOOSE_MODEL": "claude-sonnet-4-6",
        "GOOSE_TELEMETRY_ENABLED": "false",
        "GOOSE_MODE": "auto",
        "GOOSE_DISABLE_KEYRING": "1",
        **{f"{vendor}_HOST": URL for vendor in ("ANTHROPIC", "OPENAI", "GOOGLE")},
        **{f"{vendor}_API_KEY": KEY for vendor in ("ANTHROPIC", "OPENAI", "GOOGLE")},
    },
    logs=[".local/share/goose/sessions/sessions.db", ".local/state/goose/logs/llm_request.*"],
    scenarios={
        **common_scenarios(
            _START, _RESUME, use("shell", command="ls"), f"{_START} -r --model claude-haiku-4-5"
        ),
        "subagent": [Step(_START, [use("delegate", instructions=TASK)])],
        "fork": [
            Step(_START),
            Step(f"echo /exit | {_GOOSE} session --resume --fork"),
            Step(_RESUME),
        ],
        "compaction": [Step(_START), Step(_RESUME, [Reply(context_tokens=990_000)]), Step(_RESUME)],
        "vendors": [Step(f"{_START} --provider {other}") for other in _OTHERS],
    },
    side_calls=[
        SideCall("title", "Generate a short title"),
        SideCall("compaction", "Please summarize the conversation history"),
    ],
    unlogged=["killed"],
)
