from lab.agents.claude import CLAUDE
from lab.agents.codex import CODEX
from lab.script import TASK, Agent, Reply, SideCall, Step, common_scenarios, use
from lab.service import KEY, URL

_CLINE = "cline --act --auto-approve true"
_LOGIN = f"cline auth -k {KEY} -b {URL}/v1"
_ASK = f'{_CLINE} "$PROMPT"'
_START = f"{_LOGIN} -p openai -m gpt-5.5 && {_ASK}"
_LIST = use("run_commands", commands=["ls"])


def _resume(model: str, text: str = '"$PROMPT"') -> str:
    """Only the terminal interface resumes a session, so this types into it."""
    keys = (
        r"until grep -qs 'Plan' /tmp/screen; do sleep 1; done; sleep 5; "
        rf"""for line in {text} /exit; do printf "$line"; sleep 1; printf '\r'; sleep 8; done"""
    )
    command = f"stty cols 100 rows 40; {_CLINE} -m {model} --id $(ls ~/.cline/data/sessions)"
    return f'({keys}) | script -fqec "{command}" /tmp/screen >/dev/null'


def _driving(model: str, tool: Reply) -> list[Step]:
    return [Step(f"{_ASK} -m {model}", [tool]), Step(_resume(model), [tool])]


CLINE = Agent(
    name="cline",
    package="npm:cline",
    logs=[".cline/data/sessions/**/*.json", ".cline/data/logs/cline.log"],
    scenarios={
        **common_scenarios(_START, _resume("gpt-5.5"), _LIST, _resume("gpt-5.4")),
        "subagent": [Step(_START, [use("spawn_agent", systemPrompt="Count.", task=TASK)])],
        "compaction": [Step(_START, [_LIST]), Step(_resume("gpt-5.5", '"$PROMPT" /compact'))],
        "vendors": [Step(f"{_LOGIN} -p openai-native -m gpt-5.6-luna && {_ASK}")],
        "fork": [Step(_START, [_LIST]), Step(_resume("gpt-5.5", '/fork "" "$PROMPT"'), [_LIST])],
        "claude": _driving("sonnet -P claude-code", use("Bash", command="ls")),
        "codex": _driving("gpt-5.5 -P openai-codex-cli", use("exec_command", cmd="ls")),
    },
    drives=[CLAUDE, CODEX],
    side_calls=[SideCall("compaction", "Summarize the provided coding session")],
    unlogged=["killed", "compaction"],
    without_reasoning=["subagent"],
)
