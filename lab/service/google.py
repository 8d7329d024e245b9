"""Google's generateContent API."""

from collections.abc import Iterator

from lab.bill import Call
from lab.script import Reply
from lab.service.protocol import Json, Protocol


def _response(call: Call, reply: Reply) -> Json:
    part: Json = {"text": reply.text}
    if reply.tool:
        part = {"functionCall": {"name": reply.tool[0], "args": reply.tool[1]}}
    return {
        "responseId": call.response_id,
        "modelVersion": call.model,
        "candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}],
        "usageMetadata": {
            "promptTokenCount": call.prompt_tokens,
            "cachedContentTokenCount": call.cache_read_tokens,
            "candidatesTokenCount": call.output_tokens - call.reasoning_tokens,
            "thoughtsTokenCount": call.reasoning_tokens,
            "totalTokenCount": call.prompt_tokens + call.output_tokens,
        },
    }


def _chunks(call: Call, reply: Reply) -> Iterator[Json]:
    response = _response(call, reply)
    opening = {"content": {"role": "model", "parts": [{"text": "Well. "}]}}
    yield {"responseId": call.response_id, "modelVersion": call.model, "candidates": [opening]}
    yield response


GENERATE = Protocol("google", "", _response, _chunks, closing_events=1)
