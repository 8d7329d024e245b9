"""OpenAI's Responses and Chat Completions APIs."""

import json
from collections.abc import Iterator

from lab.bill import Call
from lab.script import Reply
from lab.service.protocol import Json, Protocol


def _envelope(call: Call, input_name: str, output_name: str) -> Json:
    cache = {"cached_tokens": call.cache_read_tokens}
    if call.cache_create_tokens:
        cache["cache_write_tokens"] = call.cache_create_tokens
    return {
        "id": call.response_id,
        "model": call.model,
        "service_tier": {"standard": "default", "fast": "priority"}.get(call.speed, call.speed),
        "usage": {
            f"{input_name}_tokens": call.prompt_tokens,
            f"{input_name}_tokens_details": cache,
            f"{output_name}_tokens": call.output_tokens,
            f"{output_name}_tokens_details": {"reasoning_tokens": call.reasoning_tokens},
            "total_tokens": call.prompt_tokens + call.output_tokens,
        },
    }


def _response(call: Call, reply: Reply) -> Json:
    suffix = call.request_id[4:]
    text = {"type": "output_text", "text": reply.text, "annotations": []}
    item: Json = {"type": "message", "id": f"msg_{suffix}", "role": "assistant", "content": [text]}
    if reply.tool:
        namespace, _, name = reply.tool[0].rpartition(".")
        item = {
            "type": "function_call",
            "id": f"fc_{suffix}",
            "call_id": f"call_{suffix}",
            "name": name,
            "arguments": json.dumps(reply.tool[1]),
        } | ({"namespace": namespace} if namespace else {})
    return _envelope(call, "input", "output") | {
        "object": "response",
        "created_at": int(call.ts.timestamp()),
        "status": "completed",
        "output": [item | {"status": "completed"}],
    }


def _response_events(call: Call, reply: Reply) -> Iterator[Json]:
    response = _response(call, reply)
    [item] = response["output"]
    opening: Json = {"status": "in_progress", "output": [], "usage": None}
    place = {"item_id": item["id"], "output_index": 0, "content_index": 0}
    empty = item | {"arguments": ""} if reply.tool else item | {"content": []}
    yield {"type": "response.created", "response": response | opening}
    yield {"type": "response.output_item.added", "output_index": 0, "item": empty}
    if reply.tool:
        yield {"type": "response.function_call_arguments.delta", "delta": item["arguments"]} | place
    else:
        part = item["content"][0] | {"text": ""}
        yield {"type": "response.content_part.added", "part": part} | place
        yield {"type": "response.output_text.delta", "delta": reply.text, "logprobs": []} | place
    yield {"type": "response.output_item.done", "output_index": 0, "item": item}
    yield {"type": "response.completed", "response": response}


def _numbered_events(call: Call, reply: Reply) -> Iterator[Json]:
    for number, event in enumerate(_response_events(call, reply)):
        yield event | {"sequence_number": number}


def _completion(call: Call, reply: Reply) -> Json:
    message: Json = {"role": "assistant", "content": reply.text}
    if reply.tool:
        function = {"name": reply.tool[0], "arguments": json.dumps(reply.tool[1])}
        tool_id = f"call_{call.request_id[4:]}"
        message["tool_calls"] = [
            {"index": 0, "id": tool_id, "type": "function", "function": function}
        ]
    reason = "tool_calls" if reply.tool else "stop"
    return _envelope(call, "prompt", "completion") | {
        "object": "chat.completion",
        "created": int(call.ts.timestamp()),
        "choices": [{"index": 0, "message": message, "finish_reason": reason}],
    }


def _chunks(call: Call, reply: Reply) -> Iterator[Json]:
    whole = _completion(call, reply)
    [choice] = whole["choices"]
    chunk = whole | {"object": "chat.completion.chunk", "usage": None}
    for delta, reason in ((choice["message"], None), ({}, choice["finish_reason"])):
        yield chunk | {"choices": [{"index": 0, "delta": delta, "finish_reason": reason}]}
    yield chunk | {"choices": [], "usage": whole["usage"]}


RESPONSES = Protocol("openai", "resp_", _response, _numbered_events, closing_events=2)
CHAT = Protocol("openai", "chatcmpl-", _completion, _chunks, 2, last_line=b"data: [DONE]\n\n")
