from lab.script import Agent, Reply, SideCall, Step, common_scenarios, use
from lab.service import KEY, URL

_ASK = 'pi -p "$PROMPT" --model'
_START = f"{_ASK} anthropic/claude-sonnet-4-6"
_RESUME = f"{_START} -c"
_MODELS = ("openai/gpt-5.6-luna", "google/gemini-2.5-pro", "deepseek/deepseek-v4-pro")

PI = Agent(
    name="pi",
    package="npm:@earendil-works/pi-coding-agent",
    environment={"PI_OFFLINE": "1"},
    settings={
        ".pi/agent/models.json": {
            "providers": {
                name: {"baseUrl": URL if name == "anthropic" else f"{URL}/v1", "apiKey": KEY}
                for name in ("anthropic", "openai", "google", "deepseek")
            }
        },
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
