from lab.script import TASK, Agent, SideCall, Step, common_scenarios, use
from lab.service import KEY, URL

_ASK = 'claude --dangerously-skip-permissions -p "$PROMPT" --model'
_START = f"{_ASK} claude-opus-4-8"
_RESUME = f"{_START} -c"
_FAST = """--settings '{"fastMode": true}'"""

CLAUDE = Agent(
    name="claude",
    package="npm:@anthropic-ai/claude-code",
    environment={
        "ANTHROPIC_BASE_URL": URL,
        "ANTHROPIC_API_KEY": KEY,
        "CLAUDE_CODE_ENABLE_TELEMETRY": "1",
        "OTEL_LOGS_EXPORTER": "otlp",
        "OTEL_LOGS_EXPORT_INTERVAL": "200",
        "OTEL_EXPORTER_OTLP_PROTOCOL": "http/json",
        "OTEL_EXPORTER_OTLP_ENDPOINT": URL,
    },
    logs=[".claude/projects/**/*"],
    scenarios={
        **common_scenarios(
            _START, _RESUME, use("Bash", command="ls"), f"{_ASK} claude-haiku-4-5 -c"
        ),
        "subagent": [
            Step(_START, [use("Agent", description="Count", prompt=TASK, subagent_type="Explore")])
        ],
        "fork": [Step(_START), Step(f"{_RESUME} --fork-session"), Step(_RESUME)],
        "compaction": [Step(_START), Step(_RESUME), Step("claude -c -p /compact"), Step(_RESUME)],
        "search": [Step(_START, [use("WebSearch", query="beakers")])],
        "long-cache": [Step(f"ENABLE_PROMPT_CACHING_1H=1 {_START}")],
        "tier": [Step(_START), Step(f"{_RESUME} {_FAST}"), Step(_RESUME)],
    },
    side_calls=[
        SideCall("compaction", "create a detailed summary", "<summary>Hello.</summary>"),
        SideCall("search", "Perform a web search for the query"),
        SideCall("title", "You are naming a coding session", '{"title": "Greetings"}'),
    ],
    unlogged=["killed"],
)
