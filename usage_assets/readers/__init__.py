"""One module for each agent's log format, and the interface that they share with plugins."""

from usage_assets.readers.log import Log, UnreadableError
from usage_assets.readers.message import Count, Message
from usage_assets.readers.reader import Reader, Source, app_folder, folder, rules_beside
from usage_assets.readers.sources import JsonDocument, JsonLines, Record, decode, read_document

__all__ = [
    "Count",
    "JsonDocument",
    "JsonLines",
    "Log",
    "Message",
    "Reader",
    "Record",
    "Source",
    "UnreadableError",
    "app_folder",
    "decode",
    "folder",
    "read_document",
    "rules_beside",
]
