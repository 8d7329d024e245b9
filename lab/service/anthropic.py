"""Anthropic's Messages API."""

import json
from collections.abc import Iterator

from lab.bill import Call
from lab.script import Reply
from lab.service.protocol import Json, Protocol


def _message(call: Call, reply: Reply) -> Json:
    content: list[Json] = [{"type": "text", "text": reply.text}]
    if reply.tool:
        name, arguments = reply.tool
        tool_id = f"toolu_{call.request_id[4:]}"
        content.append({"type": "tool_use", "id": tool_id, "name": name, "input": arguments})
    return {
        "id": call.response_id,
        "type": "message",
        "role": "assistant",
        "model": call.model,
        "content": content,
        "stop_reason": "tool_use" if reply.tool else "end_turn",
        "stop_sequence": None,
        "usage": {
            "input_tokens": call.input_tokens,
            "output_tokens": call.output_tokens,
            "cache_read_input_tokens": call.cache_read_tokens,
            "cache_creation_input_tokens": call.cache_create_tokens,
            "cache_creation": {
                "ephemeral_5m_input_tokens": call.cache_create_tokens - call.cache_create_1h_tokens,
                "ephemeral_1h_input_tokens": call.cache_create_1h_tokens,
            },
            "service_tier": "standard",
            "speed": call.speed,
        },
    }


def _events(call: Call, reply: Reply) -> Iterator[Json]:
    message = _message(call, reply)
    usage = message["usage"]
    opening = {"content": [], "stop_reason": None, "usage": usage | {"output_tokens": 1}}
    yield {"type": "message_start", "message": message | opening}
    for index, block in enumerate(message["content"]):
        if block["type"] == "text":
            empty, delta = block | {"text": ""}, {"type": "text_delta", "text": block["text"]}
        else:
            empty = block | {"input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
        yield {"type": "content_block_start", "index": index, "content_block": empty}
        yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    yield {
        "type": "message_delta",
        "delta": {"stop_reason": message["stop_reason"], "stop_sequence": None},
        "usage": {name: count for name, count in usage.items() if name.endswith("_tokens")},
    }
    yield {"type": "message_stop"}


MESSAGES = Protocol("anthropic", "msg_", _message, _events, closing_events=2)
