"""What readers share, ours in `agents` and plugins alike."""

from usage_assets.readers.database import Database, Sqlite
from usage_assets.readers.fields import (
    Block,
    from_millis,
    id_in,
    modified_at,
    read_optional,
    repository_name,
    tool_names,
)
from usage_assets.readers.log import Log, UnknownCountersError, UnreadableError
from usage_assets.readers.message import EXPORTED, TALLY, Count, Limit, Message
from usage_assets.readers.reader import (
    Reader,
    Source,
    app_folder,
    data_folder,
    folder,
    rules_beside,
    with_remainders,
)
from usage_assets.readers.sources import (
    JsonDocument,
    JsonLines,
    Record,
    decode,
    parse_leniently,
    read_document,
)

__all__ = [
    "EXPORTED",
    "TALLY",
    "Block",
    "Count",
    "Database",
    "JsonDocument",
    "JsonLines",
    "Limit",
    "Log",
    "Message",
    "Reader",
    "Record",
    "Source",
    "Sqlite",
    "UnknownCountersError",
    "UnreadableError",
    "app_folder",
    "data_folder",
    "decode",
    "folder",
    "from_millis",
    "id_in",
    "modified_at",
    "parse_leniently",
    "read_document",
    "read_optional",
    "repository_name",
    "rules_beside",
    "tool_names",
    "with_remainders",
]
