import re
from pathlib import Path
from typing import Literal

from usage_assets.config.section import Section
from usage_assets.paths import expanded

StorageOptions = dict[str, str | int | bool]


def check_uri(uri: str) -> None:
    """Refuse credentials in a URI, so that every accepted one is safe to print."""
    scheme, is_remote, rest = uri.partition("://")
    if not is_remote:
        expanded(uri)
    # Before the @ of an Azure URI is a container, not a user.
    user = r":.*@" if scheme.lower().startswith("abfs") else r"^[^/]*@|:.*@"
    if is_remote and scheme != "file" and ("?" in rest or re.search(user, rest)):
        raise ValueError(
            "A table's URI cannot hold a user, a password or a ?token. "
            "Put them in storage_options or in the store's usual environment variables"
        )


def check_place(name: str, uri: str | None) -> None:
    if uri:
        check_uri(uri)
        if "://" not in uri and not uri.startswith("~") and not Path(uri).is_absolute():
            raise ValueError(f"{name} must be a URI or a full path")


class Export(Section, frozen=True):
    uri: str | None = None
    format: Literal["delta", "parquet"] = "delta"
    storage_options: StorageOptions = {}

    def __post_init__(self) -> None:
        check_place("uri", self.uri)
