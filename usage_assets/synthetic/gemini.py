"""A session as Gemini CLI writes it: a change log, or one document as its older versions did."""

from collections.abc import Iterator
from hashlib import sha256
from pathlib import PurePosixPath

import msgspec

from usage_assets.synthetic.dice import Dice, Record, json_lines, stamp
from usage_assets.synthetic.workload import Session


def files(dice: Dice, session: Session) -> Iterator[tuple[str, bytes]]:
    folder = f".gemini/tmp/{PurePosixPath(session.cwd).name}"
    started = stamp(session.calls[0].at - 10)
    stem = f"{folder}/chats/session-{started[:16].replace(':', '-')}-{session.id[:8]}"
    header = {
        "sessionId": session.id,
        "projectHash": sha256(session.cwd.encode()).hexdigest(),
        "startTime": started,
        "lastUpdated": stamp(session.calls[-1].at),
        "kind": "main",
    }
    changes = list(_changes(dice, session))
    yield f"{folder}/.project_root", session.cwd.encode()
    if dice.chance(0.25):
        messages = {change["id"]: change for change in changes if "id" in change}
        document = msgspec.json.encode({**header, "messages": list(messages.values())})
        yield f"{stem}.json", msgspec.json.format(document)
    else:
        yield f"{stem}.jsonl", json_lines([header, *changes])


def _changes(dice: Dice, session: Session) -> Iterator[Record]:
    for call in session.calls:
        now = stamp(call.at)
        if call.follows_prompt:
            content = [{"text": dice.text(200)}]
            yield {"id": dice.uuid(), "timestamp": now, "type": "user", "content": content}
        reply = {
            "id": dice.uuid(),
            "timestamp": now,
            "type": "gemini",
            "content": dice.text(150),
            "thoughts": [{"subject": "Planning", "description": dice.text(250), "timestamp": now}],
            "tokens": {
                "input": call.input + call.cache_read,
                "output": call.output - call.reasoning,
                "cached": call.cache_read,
                "thoughts": call.reasoning,
                "tool": 0,
                "total": call.input + call.cache_read + call.output,
            },
            "model": call.model,
        }
        yield reply
        yield {"$set": {"lastUpdated": now}}
        if dice.chance(0.8):
            result = dice.text(900, spread=1.6)
            tool = {"id": dice.hex(16), "name": "read_file", "result": result, "status": "success"}
            yield {**reply, "toolCalls": [tool]}
