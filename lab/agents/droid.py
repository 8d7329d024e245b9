from lab.script import Agent, Reply, Step, use
from lab.service import KEY, URL

_MODELS = {
    "claude-sonnet-4-6": "anthropic",
    "gpt-5.5": "openai",
    "deepseek-v4-pro": "generic-chat-completion-api",
}
_ASK = 'droid exec --auto high "$PROMPT" -m'
_START, *_OTHERS = (f"{_ASK} custom:{model}-0" for model in _MODELS)
_SESSION = "$(basename ~/.factory/sessions/*/*.jsonl .jsonl)"
_LIST = use("Execute", command="ls", riskLevel="low", riskLevelReason="Lists", summary="List")

DROID = Agent(
    name="droid",
    package="npm:@factory/cli",
    needs_x86=True,
    settings={
        ".factory/settings.json": {
            "customModels": [
                {
                    "model": model,
                    "displayName": model,
                    "provider": provider,
                    "baseUrl": URL if provider == "anthropic" else f"{URL}/v1",
                    "apiKey": KEY,
                }
                for model, provider in _MODELS.items()
            ]
        }
    },
    logs=[".factory/sessions/*/*.jsonl", ".factory/sessions/*/*.settings.json"],
    # Resuming a session needs Factory's server.
    scenarios={
        "tool": [Step(_START, [_LIST, _LIST])],
        "retry": [Step(_START, [Reply(is_refused=True)])],
        "fork": [Step(_START), Step(f"{_START} --fork {_SESSION}")],
        "vendors": [Step(other) for other in _OTHERS],
    },
)
