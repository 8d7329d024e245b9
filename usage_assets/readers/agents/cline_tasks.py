"""The task folders of Cline and of its forks Roo Code and Kilo Code."""

import re
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

from msgspec import Raw, Struct, field

from usage_assets.readers import (
    Count,
    JsonDocument,
    Log,
    Message,
    Reader,
    Record,
    app_folder,
    decode,
    from_millis,
    read_optional,
    rules_beside,
    with_remainders,
)

_EDITORS = ("Code", "Code - Insiders", "VSCodium", "Cursor", "Windsurf")
_REMOTE_EDITORS = (".vscode-server", ".cursor-server")
_SIDE_FILES = ("task_metadata.json", "history_item.json", "api_conversation_history.json")
_KINDS = {
    "api_req_started": "request",
    "api_req_finished": "request",
    "subagent_usage": "subagents",
    "deleted_api_reqs": "erased",
    "api_req_deleted": "erased",
}
# 2025-11-01, from when Roo Code counts cached tokens as input for every provider.
_ROO_INCLUDES_CACHE_SINCE = 1_761_955_200_000


class Usage(Record, rename="camel"):
    tokens_in: Count = None
    tokens_out: Count = None
    cache_reads: Count = None
    cache_writes: Count = None
    cost: float | None = None
    api_protocol: str | None = None


class Model(Record, rename="camel"):
    model_id: str | None = None
    provider_id: str | None = None


class Item(Record, rename="camel"):
    ts: int
    say: str | None = None
    text: Raw = Raw(b'""')
    model_info: Model | None = None
    context_condense: Usage | None = None


class ModelChoice(Record):
    ts: int | None = None
    model_id: str | None = None
    model_provider_id: str | None = None


class Metadata(Record):
    model_usage: list[ModelChoice] = []


class Summary(Record, rename="camel"):
    id: str | None = None
    cwd_on_task_initialization: str | None = None
    workspace: str | None = None
    parent_task_id: str | None = None


class Turn(Record):
    role: str | None = None
    ts: int | None = None
    content: Raw = Raw(b"null")


class Task(Struct):
    id: str
    is_fork: bool
    models: list[ModelChoice] = field(default_factory=list)
    previous_ts: int = 0
    request_ts: int = 0

    def parse(self, raw: Raw) -> Iterator[Message]:
        item = decode(raw, Item)
        previous_ts, self.previous_ts = self.previous_ts, item.ts
        if item.say == "api_req_started":
            self.request_ts = item.ts
        ts = self.request_ts if item.say == "api_req_finished" else item.ts
        message = Message(message_id=f"{self.id}:{ts}", session_id=self.id, ts=from_millis(ts))
        if item.say == "user_feedback" or (not previous_ts and item.say in ("task", "text")):
            message.role = "prompt"
            yield message
        elif item.context_condense:
            # It has a cost and no counts. With a model, it would be priced at nothing.
            message.match_on, message.reported_cost_usd = self.id, item.context_condense.cost
            yield message
        elif item.say in _KINDS and (text := decode(item.text, str)):
            message.match_on, message.kind = self.id, _KINDS[item.say]
            if message.kind != "request":
                message.grain, message.is_subagent = "turn", message.kind == "subagents"
            if message.kind == "erased":
                message.turn_id = str(previous_ts)
            usage = decode(text, Usage)
            if usage.tokens_in or usage.tokens_out or usage.cache_reads or usage.cache_writes:
                yield self._counted(message, usage, item.model_info or self._model_at(ts), ts)

    def _model_at(self, ts: int) -> Model:
        if not self.models:
            return Model()
        if self.is_fork:
            choice = min(self.models, key=lambda choice: abs((choice.ts or 0) - ts))
        else:
            earlier = [choice for choice in self.models if (choice.ts or 0) <= ts]
            choice = earlier[-1] if earlier else self.models[0]
        return Model(choice.model_id, choice.model_provider_id)

    def _counted(self, call: Message, usage: Usage, model: Model, ts: int) -> Message:
        call.model, call.vendor = model.model_id, model.provider_id
        call.input_tokens, call.output_tokens = usage.tokens_in, usage.tokens_out
        call.cache_read_tokens, call.cache_create_tokens = usage.cache_reads, usage.cache_writes
        call.reported_cost_usd = usage.cost
        if self.is_fork:
            may_include = ts >= _ROO_INCLUDES_CACHE_SINCE or usage.api_protocol == "openai"
        else:
            may_include = model.provider_id == "openai"
        cached = (usage.cache_reads or 0) + (usage.cache_writes or 0)
        call.input_includes_cache = may_include and (usage.tokens_in or 0) >= cached
        if model.provider_id == "deepseek" and usage.cache_writes:
            # Its cache misses are logged as writes.
            call.input_tokens = (usage.tokens_in or 0) + usage.cache_writes
            call.cache_create_tokens = None
        return call


def _environments(task: Path) -> Iterator[tuple[int | None, str]]:
    """The details that the agent appends to each user turn, still in JSON's escapes."""
    for turn in read_optional(task / "api_conversation_history.json", list[Turn]) or ():
        _, found, details = bytes(turn.content).rpartition(b"<environment_details>")
        if found and turn.role == "user":
            yield turn.ts, details.decode("utf-8", "replace")


def _directory(details: str) -> str | None:
    heading = r"# Current Work(?:ing|space) Directory \(((?:[^\\\"]|\\[\\u/]){1,1000}?)\) Files"
    found = re.search(heading, details)
    return decode(f'"{found[1]}"', str) if found else None


@lru_cache(maxsize=1)
def _directories(history: Path, modified_ns: int) -> dict[str | None, str | None]:
    tasks = read_optional(history, list[Summary]) or ()
    return {task.id: task.cwd_on_task_initialization for task in tasks}


def _read_task(items: list[Raw], log: Log, *, is_fork: bool) -> Iterator[Message]:
    path, task = log.path.parent, Task(log.path.parent.name, is_fork)
    summary = read_optional(path / "history_item.json", Summary) or Summary()
    cwd, history = summary.workspace, path.parent.parent / "state/taskHistory.json"
    if not cwd and history.exists():
        cwd = _directories(history, history.stat().st_mtime_ns).get(task.id)
    if not is_fork:
        task.models = (
            read_optional(path / "task_metadata.json", Metadata) or Metadata()
        ).model_usage
    for ts, details in _environments(path) if is_fork or not cwd else ():
        cwd = cwd or _directory(details)
        if is_fork and (model := re.search(r"<model>([\w./:@+-]{1,200})</model>", details)):
            task.models.append(ModelChoice(ts, model[1]))
    messages = list(log.each(items, task.parse))
    yield from messages
    if messages:
        yield Message(
            role="session",
            message_id=task.id,
            session_id=task.id,
            ts=messages[0].ts,
            parent_session_id=summary.parent_task_id,
            is_subagent=bool(summary.parent_task_id),
            cwd=cwd,
        )
    if not is_fork:
        yield from witness(messages, "folder")


def witness(messages: list[Message], store: str) -> Iterator[Message]:
    """Tell the rules, through `sessions`, that this store has the session's calls."""
    if call := next((message for message in messages if message.role == "call"), None):
        name = f"{call.session_id}/{store}"
        # The second row has the session's calls judged again.
        for session_id in (name, call.session_id):
            yield Message(role="session", message_id=name, session_id=session_id, ts=call.ts)


def task_folders(*, is_fork: bool) -> JsonDocument[list[Raw]]:
    return JsonDocument(
        ["tasks/*/ui_messages.json"],
        list[Raw],
        lambda items, log: _read_task(items, log, is_fork=is_fork),
        lambda path: [path[: -len("ui_messages.json")] + name for name in _SIDE_FILES],
    )


def extension_folders(extension: str) -> list[Path]:
    apps, home, storage = app_folder(), Path.home(), f"User/globalStorage/{extension}"
    return [
        *(apps / f"{editor}/{storage}" for editor in _EDITORS),
        *(home / f"{editor}/data/{storage}" for editor in _REMOTE_EDITORS),
    ]


RULES = with_remainders(rules_beside(__file__))
_FORK = [task_folders(is_fork=True)]

ROO = Reader("roo", lambda: extension_folders("rooveterinaryinc.roo-cline"), _FORK, RULES)
KILOCODE = Reader("kilocode", lambda: extension_folders("kilocode.kilo-code"), _FORK, RULES)
