from typing import Annotated, Literal

import msgspec

from usage_assets.config.section import Section

Hours = Annotated[float, msgspec.Meta(gt=0, le=10**6)]
StorageOptions = dict[str, str | int | bool]


def label(name: str) -> str:
    """A person's or machine's name as it is stored, so that letter case never splits one."""
    return name.strip().lower()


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
