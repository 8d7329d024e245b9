from lab.script import TASK, Agent, Reply, SideCall, Step, common_scenarios, program, use
from lab.service import KEY, URL

_ASK = 'copilot --allow-all -p "$PROMPT" --model'
_START = f"{_ASK} claude-sonnet-4-6"
_RESUME = f"{_START} --continue"
_LIST = use("bash", command="ls", description="List")
_OPENAI = f"COPILOT_PROVIDER_TYPE=openai COPILOT_PROVIDER_BASE_URL={URL}/v1"

COPILOT = Agent(
    name="copilot",
    package="npm:@github/copilot",
    environment={
        "COPILOT_OFFLINE": "true",
        "COPILOT_PROVIDER_TYPE": "anthropic",
        "COPILOT_PROVIDER_BASE_URL": URL,
        "COPILOT_PROVIDER_API_KEY": KEY,
    },
    logs=[".copilot/session-state/*/events.jsonl", ".copilot/*.db"],
    scenarios={
        **common_scenarios(_START, _RESUME, _LIST, f"{_ASK} claude-haiku-4-5 --continue"),
        "subagent": [
            Step(
                _START,
                [use("task", name="count", description="Count", prompt=TASK, agent_type="explore")],
            )
        ],
        "compaction": [
            Step(_START),
            Step(_RESUME),
            Step(_RESUME.replace('"$PROMPT"', "/compact")),
            Step(_RESUME),
        ],
        "fork": [
            Step(_START),
            # In the terminal interface, a fork is taken from a run that has not shut down.
            Step(_RESUME, [_LIST, Reply(is_killed=True)]),
            Step(f"COPILOT_MODEL=claude-sonnet-4-6 {program('copilot_fork.mjs')}"),
            Step(f"{_START} --resume=$(ls -t ~/.copilot/session-state | head -1)"),
        ],
        "vendors": [
            Step(f"{_OPENAI} {_ASK} gpt-5.5"),
            Step(f"{_OPENAI} COPILOT_PROVIDER_WIRE_API=responses {_ASK} gpt-5.6-luna"),
        ],
    },
    side_calls=[SideCall("compaction", "Please create a detailed summary")],
    unlogged=["killed"],
)
