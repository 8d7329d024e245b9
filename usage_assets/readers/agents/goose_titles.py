"""The calls that name a Goose session. Only its log of the last ten requests has them."""

from collections.abc import Iterator
from datetime import datetime

from msgspec import Raw, Struct

from usage_assets.readers import Count, Log, Message, Record
from usage_assets.readers.fields import modified_at

# How the system prompt opens. Inside a conversation, the quote would be escaped.
_ASKS_FOR_TITLE = b':"Generate a short title (four words or less)'


class ModelConfig(Record):
    model_name: str | None = None


class Reply(Record):
    created: datetime | None = None


class Usage(Record):
    input_tokens: Count = None
    output_tokens: Count = None
    cache_read_input_tokens: Count = None
    cache_write_input_tokens: Count = None


class RequestLine(Record):
    model_config: ModelConfig | None = None
    input: Raw = Raw()
    data: Reply | None = None
    usage: Usage | None = None


class Titles(Struct, omit_defaults=True):
    # Set only if this file's request is for a title.
    model: str | None = None
    ts: datetime | None = None

    def parse(self, line: RequestLine, log: Log) -> Iterator[Message]:
        if line.model_config:
            request = bytes(line.input)
            if _ASKS_FOR_TITLE in request and b'"tools":[{' not in request:
                self.model = line.model_config.model_name
        self.ts = self.ts or (line.data.created if line.data else None)
        if self.model and (usage := line.usage):
            ts = self.ts or modified_at(log.path)
            yield Message(
                message_id=f"title:{ts:%Y%m%dT%H%M%S}:{usage.input_tokens}",
                # The log does not say which session was named.
                session_id="titles",
                ts=ts,
                thread_kind="title",
                model=self.model,
                input_tokens=usage.input_tokens,
                output_tokens=usage.output_tokens,
                cache_read_tokens=usage.cache_read_input_tokens,
                cache_create_tokens=usage.cache_write_input_tokens,
                input_includes_cache=True,
            )
