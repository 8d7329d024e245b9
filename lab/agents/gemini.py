from lab.script import TASK, Agent, Reply, SideCall, Step, common_scenarios, use
from lab.service import KEY, URL

_START = 'gemini --yolo -p "$PROMPT"'
_RESUME = f"{_START} --resume latest"
_LIST = use("list_directory", dir_path=".")
_ROUTE = '{"complexity_reasoning": "-", "complexity_score": 9}'

GEMINI = Agent(
    name="gemini",
    package="npm:@google/gemini-cli",
    environment={
        "GOOGLE_GEMINI_BASE_URL": URL,
        "GEMINI_API_KEY": KEY,
        "GEMINI_CLI_TRUST_WORKSPACE": "true",
    },
    settings={
        ".gemini/settings.json": {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "privacy": {"usageStatisticsEnabled": False},
            "telemetry": {
                "enabled": True,
                "target": "local",
                "otlpEndpoint": URL,
                "otlpProtocol": "http",
                "logPrompts": False,
            },
        }
    },
    logs=[".gemini/tmp/*/chats/**/*", ".gemini/tmp/*/.project_root", ".gemini/projects.json"],
    scenarios={
        **common_scenarios(_START, _RESUME, _LIST, f"{_RESUME} -m gemini-2.5-pro"),
        "subagent": [Step(_START, [use("invoke_agent", agent_name="generalist", prompt=TASK)])],
        "fork": [Step(_START), Step(f"{_START} --session-file ~/.gemini/tmp/*/chats/*.jsonl")],
        "compaction": [
            Step(_START),
            Step(_RESUME, [Reply(tool=_LIST.tool, context_tokens=900_000)]),
            Step(_RESUME),
        ],
    },
    side_calls=[
        SideCall("router", "Task Routing AI", _ROUTE),
        SideCall("compaction", "distilling chat history", "<state_snapshot>-</state_snapshot>"),
    ],
    reply_to_subagent=use("complete_task", result={"response": "Three."}),
    unlogged=["killed", "router", "compaction"],
    exported=["router", "compaction"],
)
