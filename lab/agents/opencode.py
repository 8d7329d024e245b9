"""OpenCode 1 and OpenCode 2, which are separate packages with different tables."""

from dataclasses import replace

from lab.script import TASK, Agent, Reply, Scenarios, SideCall, Step, common_scenarios, program, use
from lab.service import KEY, URL

_START = 'opencode run --auto "$PROMPT"'
_MAIN = "anthropic/claude-sonnet-4-6"
_OTHERS = ("openai/gpt-5.6-luna", "google/gemini-2.5-pro", "deepseek/deepseek-v4-pro")
_OPTIONS = {"options": {"baseURL": f"{URL}/v1", "apiKey": KEY}}


def _scenarios(start: str, shell: Reply, delegate: Reply) -> Scenarios:
    resume = f"{start} -c -m {_MAIN}"
    return {
        **common_scenarios(start, resume, shell, f"{start} -c -m anthropic/claude-haiku-4-5"),
        "subagent": [Step(start, [delegate])],
        "fork": [Step(start), Step(f"{resume} --fork"), Step(resume)],
        "compaction": [Step(start), Step(resume, [Reply(context_tokens=990_000)]), Step(resume)],
        "tier": [Step(start), Step(f"{start} -c -m openai/gpt-5.5-fast"), Step(resume)],
        "vendors": [Step(f"{start} -m {model}") for model in _OTHERS],
    }


OPENCODE = Agent(
    name="opencode",
    package="npm:opencode-ai",
    environment={"OPENCODE_DISABLE_MODELS_FETCH": "1", "npm_config_offline": "true"},
    settings={
        ".config/opencode/opencode.json": {
            "model": _MAIN,
            "provider": {model.partition("/")[0]: _OPTIONS for model in (_MAIN, *_OTHERS)},
        }
    },
    logs=[".local/share/opencode/*.db"],
    scenarios={
        **_scenarios(
            _START,
            use("bash", command="ls", description="List"),
            use("task", description="Count", prompt=TASK, subagent_type="explore"),
        ),
        "undo": [
            Step(_START),
            Step(f"{_START} -c"),
            Step(program("opencode_undo.mjs")),
            Step(f"{_START} -c"),
        ],
    },
    side_calls=[
        SideCall("title", "You are a title generator"),
        SideCall("compaction", "You are a context summarization agent"),
    ],
    unlogged=["killed", "title"],
)

OPENCODE_2 = replace(
    OPENCODE,
    name="opencode2",
    package="npm:@opencode/cli",
    scenarios=_scenarios(
        'opencode run --standalone --auto "$PROMPT"',
        use("shell", command="ls"),
        use("subagent", description="Count", prompt=TASK, agent="explore"),
    ),
    side_calls=[
        SideCall("title", "You name conversations"),
        SideCall("compaction", "You MUST summarize the conversation", "## Objective"),
    ],
    unnamed=["title"],
    unlogged=["killed"],
)
