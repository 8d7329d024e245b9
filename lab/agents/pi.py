"""pi, and OMP, which began as a fork of it."""

from lab.script import TASK, Agent, Reply, SideCall, Step, common_scenarios, use
from lab.service import KEY, URL

_ASK = 'pi -p "$PROMPT" --model'
_START = f"{_ASK} anthropic/claude-sonnet-4-6"
_RESUME = f"{_START} -c"
_MODELS = ("openai/gpt-5.6-luna", "google/gemini-2.5-pro", "deepseek/deepseek-v4-pro")
_PROVIDERS = {
    name: {"baseUrl": URL if name == "anthropic" else f"{URL}/v1", "apiKey": KEY}
    for name in ("anthropic", "openai", "google", "deepseek")
}

PI = Agent(
    name="pi",
    package="npm:@earendil-works/pi-coding-agent",
    environment={"PI_OFFLINE": "1"},
    settings={
        ".pi/agent/models.json": {"providers": _PROVIDERS},
        ".pi/agent/settings.json": {"compaction": {"keepRecentTokens": 1}},
    },
    logs=[".pi/agent/sessions/**/*"],
    scenarios={
        **common_scenarios(
            _START, _RESUME, use("bash", command="ls"), f"{_ASK} anthropic/claude-haiku-4-5 -c"
        ),
        "fork": [Step(_START), Step(f"{_START} --fork ~/.pi/agent/sessions/*/*.jsonl")],
        "compaction": [Step(_START), Step(_RESUME, [Reply(context_tokens=990_000)]), Step(_RESUME)],
        "vendors": [Step(f"{_ASK} {model}") for model in _MODELS],
    },
    side_calls=[SideCall("compaction", "context summarization assistant")],
    unlogged=["killed"],
)

_OMP = 'omp -p "$PROMPT" --model'
_OMP_START = f"{_OMP} anthropic/claude-sonnet-4-6"

OMP = Agent(
    name="omp",
    package="npm:@oh-my-pi/pi-coding-agent",
    needs_x86=True,
    runtimes=["bun"],
    settings={
        ".omp/agent/models.yml": {"providers": _PROVIDERS},
        ".omp/agent/config.yml": {"async": {"enabled": False}},
    },
    logs=[".omp/agent/sessions/**/*.jsonl"],
    scenarios={
        "model": [
            Step(_OMP_START, [use("bash", command="ls", i="List")]),
            Step(f"{_OMP} anthropic/claude-haiku-4-5 -c"),
        ],
        "subagent": [
            Step(_OMP_START, [use("task", context="-", tasks=[{"task": TASK}], i="Count")])
        ],
        "fork": [Step(_OMP_START), Step(f"{_OMP_START} --fork ~/.omp/agent/sessions/*/*.jsonl")],
        "vendors": [Step(f"{_OMP} {model}") for model in _MODELS],
    },
    reply_to_subagent=use("yield", data="Three."),
)
