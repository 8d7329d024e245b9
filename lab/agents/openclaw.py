from lab.script import TASK, Agent, SideCall, Step, common_scenarios, use
from lab.service import KEY, URL

_ASK = 'openclaw agent --agent main -m "$PROMPT"'
_START = f"{_ASK} --local"
# Compaction on request and subagents need its server.
_GATEWAY = (
    "openclaw gateway run >/tmp/log & until grep -qs 'gateway. ready' /tmp/log; do sleep 1; done"
)
_COMPACT = "openclaw sessions compact agent:main:main"
_SPAWN = use("tool_call", id="sessions_spawn", args={"task": TASK})


def _provider(api: str, url: str, *models: str) -> dict[str, object]:
    listed = [{"id": model, "name": model, "contextWindow": 200_000} for model in models]
    return {"api": api, "baseUrl": url, "apiKey": KEY, "models": listed}


OPENCLAW = Agent(
    name="openclaw",
    package="npm:openclaw",
    settings={
        ".openclaw/openclaw.json": {
            "gateway": {"mode": "local", "auth": {"mode": "token", "token": KEY}},
            "agents": {
                "defaults": {
                    "model": "anthropic/claude-sonnet-4-6",
                    "workspace": "~/beakers",
                    "compaction": {"keepRecentTokens": 1},
                }
            },
            "models": {
                "providers": {
                    "anthropic": _provider("anthropic-messages", URL, "claude-sonnet-4-6"),
                    "lab": _provider("openai-completions", f"{URL}/v1", "gpt-5.5"),
                }
            },
        }
    },
    logs=[".openclaw/agents/**/*.jsonl", ".openclaw/agents/**/openclaw-agent.sqlite"],
    scenarios={
        **common_scenarios(
            _START, _START, use("exec", command="ls"), f"{_START} --model lab/gpt-5.5"
        ),
        "compaction": [Step(f"{_GATEWAY} && {_ASK} && {_ASK} && {_COMPACT}")],
        "subagent": [Step(f"{_GATEWAY} && {_ASK} && sleep 30", [_SPAWN])],
    },
    side_calls=[
        SideCall("compaction", "context summarization assistant"),
        SideCall("recap", "Write an Activity recap"),
    ],
    unlogged=["killed", "compaction", "recap"],
)
