import re
from pathlib import Path
from typing import Annotated, Literal

import msgspec

from usage_assets.config.section import Section

Hours = Annotated[float, msgspec.Meta(gt=0, le=10**6)]
StorageOptions = dict[str, str | int | bool]


def label(name: str) -> str:
    """A person's or machine's name as it is stored, so that letter case never splits one."""
    return name.strip().lower()


def check_uri(uri: str) -> None:
    """Refuse credentials in a URI, so that every accepted one is safe to print."""
    scheme, is_remote, rest = uri.partition("://")
    # Before the @ of an Azure URI is a container, not a user.
    user = r":.*@" if scheme.lower().startswith("abfs") else r"^[^/]*@|:.*@"
    if is_remote and scheme != "file" and ("?" in rest or re.search(user, rest)):
        raise ValueError(
            "A table's URI cannot hold a user, a password or a ?token. "
            "Put them in storage_options or in the store's usual environment variables"
        )


def _check_setting(name: str, uri: str | None) -> None:
    if uri:
        check_uri(uri)
        if "://" not in uri and not uri.startswith("~") and not Path(uri).is_absolute():
            raise ValueError(f"{name} must be a URI or a full path")


class Team(Section, frozen=True):
    storage_options: StorageOptions = {}

    # On a laptop.
    person: str | None = None
    machine: str | None = None
    pseudonym_key: str | None = None
    send_branches: bool = False

    # On the central install.
    source: str | None = None
    members: dict[str, tuple[str, ...]] = {}
    late_after_hours: Hours = 72
    missing_after_hours: Hours = 14 * 24
    # Each is "person/machine".
    retired_machines: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        _check_setting("source", self.source)
        if self.missing_after_hours < self.late_after_hours:
            raise ValueError("missing_after_hours cannot be less than late_after_hours")
        teams: dict[str, str] = {}
        for team, people in self.members.items():
            self.members[team] = tuple(dict.fromkeys(map(label, people)))
            for person in self.members[team]:
                if teams.setdefault(person, team) != team:
                    raise ValueError(f"{person!r} is in two teams, {teams[person]!r} and {team!r}")


class Export(Section, frozen=True):
    uri: str | None = None
    format: Literal["delta", "parquet"] = "delta"
    storage_options: StorageOptions = {}

    def __post_init__(self) -> None:
        _check_setting("uri", self.uri)
