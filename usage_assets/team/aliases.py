"""Who is who decides how calls count, so it is archived, and travels with them by import."""

from collections.abc import Mapping, Set

from usage_assets.ledger.archive.records import IS_REMOVED
from usage_assets.ledger.archive.removals import person_key
from usage_assets.ledger.store.ledger import Ledger, insert_rows, next_instant

_IN_FORCE = """
    from alias_entries
    qualify not bool_or(is_withdrawn) over (partition by name, stated_at)
    order by imported_from is not null, stated_at desc, name
"""
_FORGET = f"""
    delete from alias_entries where {IS_REMOVED} or sha256(name)[:16] in (from team_removals)
"""


def in_force(ledger: Ledger, stated: Mapping[str, str], removed: Set[str]) -> dict[str, str]:
    """Archive the aliases that this install states now, and give them with the imported ones.

    A central install goes by its own alone, since they also say who may see whose use.
    """
    if removed:
        ledger.execute(_FORGET)
    own = {pair for pair in stated.items() if removed.isdisjoint(map(person_key, pair))}
    known = {person: person for _, person in own} | dict(own)
    news = []
    for entry in ledger.rows(_IN_FORCE):
        name, person = pair = entry["name"], entry["person"]
        if entry["imported_from"] and not ledger.config.team.source:
            known.setdefault(name, known.setdefault(person, person))
        elif pair in own:
            own.remove(pair)
        else:
            news.append(entry | {"is_withdrawn": True})
    if news or own:
        now = next_instant(ledger, "alias_entries", "stated_at")
        added = {"stated_at": now, "is_withdrawn": False, "imported_from": None}
        news += [added | {"name": name, "person": person} for name, person in own]
        insert_rows(ledger, "alias_entries", news)
    return {name: person for name, person in known.items() if name != person}
