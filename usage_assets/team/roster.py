"""Keeps the tables of teams, names and cost centres in step with the config, for all to join."""

from collections.abc import Set
from fnmatch import fnmatchcase
from hashlib import blake2b

import msgspec
from msgspec.structs import replace

from usage_assets.config import Config
from usage_assets.errors import OutageError
from usage_assets.ledger.archive.logs import Ingested, Progress
from usage_assets.ledger.archive.removals import person_key, removed_keys
from usage_assets.ledger.store.database import to_json
from usage_assets.ledger.store.days import ledger_zone, today
from usage_assets.ledger.store.ledger import Ledger, insert_rows, next_instant, request_rebuild
from usage_assets.marts import freshness
from usage_assets.paths import expanded
from usage_assets.readers import UnreadableError
from usage_assets.team import aliases
from usage_assets.team.membership import People, people
from usage_assets.team.people_file import FIRST_DAY, Entry, check_one_team, read_people

_HAS_CALLS = "select exists (from record_counts where person in (from unnest(?::json::varchar[])))"
_TABLES = ("team_members", "cost_centres", "alias_entries", "departures", "team_removals")
_HAS_ROWS = " union all ".join(f"select 1 from {table}" for table in _TABLES) + " limit 1"


class Roster:
    """People, teams and cost centres, as a source. It follows the calls, for their projects."""

    name, is_remote = "people", False

    def __init__(self, config: Config) -> None:
        self.team = config.team

    def version(self) -> str:
        """By what the file says, so that a faulty one is the same outage here as in `read`."""
        listed = self._listed()
        return blake2b(repr(listed).encode(), digest_size=8).hexdigest() if listed else ""

    def read(self, ledger: Ledger, *, force: bool, progress: Progress | None) -> Ingested:
        team = self.team
        is_set = team.members or team.people or team.moves or team.aliases or team.cost_centres
        if not is_set and not ledger.value(_HAS_ROWS):
            return Ingested()
        _sync(ledger, "cost_centres", _cost_centres(ledger))
        removed = removed_keys(ledger)
        if removed:
            _forget(ledger, removed)
        if team.people:
            _record(ledger, [entry for entry in self._listed() if not _is_among(entry, removed)])
        found = known_people(ledger)
        tables: dict[str, Set[tuple[object, ...]]] = {
            "team_members": {s for s in found.memberships if person_key(s.person) not in removed},
            "aliases": aliases.in_force(ledger, found.aliases, removed).items(),
            "departures": {p for p in found.last_days.items() if person_key(p[0]) not in removed},
        }
        for table, rows in tables.items():
            _sync(ledger, table, rows)
        return Ingested()

    def _listed(self) -> list[Entry]:
        teams = {person: team for team, whom in self.team.members.items() for person in whom}
        try:
            listed = read_people(expanded(self.team.people)) if self.team.people else []
            for entry in listed:
                if entry.person in teams and entry.changes[0].day == FIRST_DAY:
                    check_one_team(
                        entry.person, FIRST_DAY, entry.changes[0].team, teams[entry.person]
                    )
        except (OSError, UnreadableError) as error:
            cause = error.strerror if isinstance(error, OSError) else error
            raise OutageError(f"Cannot read the teams in {self.team.people}: {cause}.") from None
        return listed


def known_people(ledger: Ledger) -> People:
    team = ledger.config.team
    return people(team, _entries(ledger) if team.people else (), ledger_zone(ledger))


def names_of(ledger: Ledger, name: str) -> list[str]:
    """Every name of the person who has this one, their own first."""
    known = known_people(ledger).aliases
    person = known.get(name, name)
    return [person, *sorted(alias for alias in known if known[alias] == person)]


def _entries(ledger: Ledger) -> list[Entry]:
    return msgspec.convert(ledger.rows("from people_entries order by seen_at, person"), list[Entry])


def _is_among(entry: Entry, keys: Set[str]) -> bool:
    return not keys.isdisjoint(map(person_key, (entry.person, *entry.aliases)))


def _record(ledger: Ledger, listed: list[Entry]) -> None:
    """Archive what the file says of anybody that it did not say last time."""
    latest = {entry.person: (entry.aliases, entry.changes) for entry in _entries(ledger)}
    now = {person: Entry(person, (), ()) for person in latest} | {e.person: e for e in listed}
    if news := [e for e in now.values() if latest.get(e.person) != (e.aliases, e.changes)]:
        at = next_instant(ledger, "people_entries", "seen_at")
        insert_rows(ledger, "people_entries", (replace(entry, seen_at=at) for entry in news))


def _forget(ledger: Ledger, removed: Set[str]) -> None:
    """Delete removed people's entries, and keep only the day on which their seats end."""
    undated = removed - {
        key for (key,) in ledger.execute("select name_key from removal_days").fetchall()
    }
    gone = {entry.person for entry in _entries(ledger) if _is_among(entry, removed)}
    if not (undated or gone):
        return
    found, day = known_people(ledger), today(ledger_zone(ledger))
    persons = {person_key(name): person_key(person) for name, person in found.aliases.items()}
    last_days = {person_key(person): min(day, last) for person, last in found.last_days.items()}
    rows = (
        {"name_key": key, "person_key": person, "last_day": last_days.get(person, day)}
        for key in undated
        for person in [persons.get(key, key)]
    )
    with ledger.transaction():
        insert_rows(ledger, "removal_days", rows)
        for person in gone:
            ledger.execute("delete from people_entries where person = ?", [person])


def _cost_centres(ledger: Ledger) -> set[tuple[str, str]]:
    """A pattern matches the end of a repository or folder. The most specific one wins."""
    patterns = sorted(
        (-len(pattern.replace("*", "")), pattern.strip("/"), centre)
        for centre, patterns in ledger.config.team.cost_centres.items()
        for pattern in patterns
    )
    if not patterns:
        return set()
    found: dict[str, str] = {}
    projects = ledger.execute("select distinct project, repository from directories").fetchall()
    for _, pattern, centre in patterns:
        for project, repository in projects:
            names = (f"/{name}".lower().replace("\\", "/") for name in (project, repository or ""))
            if any(fnmatchcase(name, f"*/{pattern}") for name in names):
                found.setdefault(project, centre)
    return set(found.items())


def _sync(ledger: Ledger, table: str, wanted: Set[tuple[object, ...]]) -> None:
    cursor = ledger.execute(f"from {table}")
    columns, stored = [column[0] for column in cursor.description], set(cursor.fetchall())
    if stored == wanted:
        return
    with ledger.transaction():
        ledger.execute(f"delete from {table}")
        insert_rows(ledger, table, (dict(zip(columns, row, strict=True)) for row in sorted(wanted)))
        freshness.outdate(ledger, "team_mart")
        # Only a name that has calls changes any event, and most new ones have none.
        names = to_json([row[0] for row in stored ^ set(wanted)])
        if table == "aliases" and ledger.value(_HAS_CALLS, [names]):
            request_rebuild(ledger, "rule_change")
