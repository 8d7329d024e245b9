import json
from dataclasses import replace

from lab.agents.claude import CLAUDE
from lab.agents.codex import CODEX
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
_FORK = {"key": "agent:main:fork", "parentSessionKey": "agent:main:main", "fork": True}
_FORK_AND_ASK = (
    f"openclaw gateway call sessions.create --params '{json.dumps(_FORK)}' && "
    f"{_ASK} --session-key {_FORK['key']}"
)
_RUNTIMES = {"anthropic/claude-sonnet-4-6": {"agentRuntime": {"id": "claude-cli"}}}
_USE_CLAUDE = f"openclaw config set agents.defaults.models '{json.dumps(_RUNTIMES)}'"
_CODEX_HOME = ".openclaw/agents/main/agent/codex-home"
_CODEX_PLUGIN = "@openclaw/codex@latest"
_ADD_CODEX = f'cp -r "$PLUGINS" ~/.npm && openclaw plugins install {_CODEX_PLUGIN}'
# With a plugin of another release than its own, it stays on after the turn.
_ASK_CODEX = f"grep -q 'ended with stopReason=stop' <({_START} --model openai/gpt-5.5 2>&1)"


def _provider(api: str, url: str, *models: str) -> dict[str, object]:
    listed = [{"id": model, "name": model, "contextWindow": 200_000} for model in models]
    return {"api": api, "baseUrl": url, "apiKey": KEY, "models": listed}


OPENCLAW = Agent(
    name="openclaw",
    package="npm:openclaw",
    plugins=[_CODEX_PLUGIN],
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
        "fork": [Step(f"{_GATEWAY} && {_ASK} && {_FORK_AND_ASK}")],
        "claude": [Step(_USE_CLAUDE), *[Step(_START, [use("Bash", command="ls")])] * 2],
        "codex": [Step(_ADD_CODEX), *[Step(_ASK_CODEX, [use("exec_command", cmd="ls")])] * 2],
    },
    drives=[
        # OpenClaw clears the variables that would point Claude Code at the service.
        replace(CLAUDE, settings={".claude/settings.json": {"env": CLAUDE.environment}}),
        replace(
            CODEX,
            environment={"OPENAI_API_KEY": KEY, "npm_config_offline": "true"},
            settings={f"{_CODEX_HOME}/config.toml": f'openai_base_url = "{URL}/v1"'},
            logs=[f"{_CODEX_HOME}/sessions/**/*"],
        ),
    ],
    side_calls=[
        SideCall("compaction", "context summarization assistant"),
        SideCall("recap", "Write an Activity recap"),
    ],
    unlogged=["killed", "compaction", "recap"],
)
