"""Calls that stay in the archive and out of the count: impossible ones, and those a user voids."""

from typing import Any

from usage_assets.errors import UserError
from usage_assets.ledger.store.ledger import Ledger, next_instant, request_rebuild

_SESSION = "provider || ':' || session_id"
# An impossible record has a name of its own, since its call may have sound records too.
_RECORD = "provider || ':record-' || lower(hex(record_key))"
_COUNTED_OR_IMPOSSIBLE = {
    False: f"select event_id from usage_events union select {_RECORD} from impossible_calls",
    True: f"select {_SESSION} from usage_events union select {_SESSION} from impossible_calls",
}
# An earlier decision has the anchor. Otherwise the next load finds one.
_DECIDE = """
    insert into voids (id, is_session, is_void, reason, changed_at, provider, session_id, anchor)
    select
        $1, $2, $3, $4, $5,
        arg_max(provider, changed_at), arg_max(session_id, changed_at), arg_max(anchor, changed_at)
    from voids
    where id = $1 and is_session = $2
"""


def impossible(ledger: Ledger) -> list[dict[str, Any]]:
    """Those that the user has not voided, which is how to say that one has been seen."""
    if not ledger.value("select count(*) from impossible_calls"):
        return []  # Every report asks, and this is quicker.
    return ledger.rows(
        f"select {_RECORD} as id, * from impossible_calls "
        f"where not exists (from voided where voided.id in ({_RECORD}, {_SESSION})) order by ts"
    )


def change(
    ledger: Ledger, name: str, *, is_session: bool, is_void: bool, reason: str | None
) -> str:
    """Void what `name` stands for, or put it back, and return its id. The next load applies it."""
    already = f"select id from voided where is_session = {is_session}"
    known = f"{_COUNTED_OR_IMPOSSIBLE[is_session]} union {already}" if is_void else already
    found = _resolve(ledger, name.strip(), known, "session" if is_session else "call", is_void)
    at = next_instant(ledger, "voids", "changed_at")
    with ledger.transaction():
        ledger.execute(_DECIDE, [found, is_session, is_void, reason, at])
        request_rebuild(ledger, "void")
    return found


def _resolve(ledger: Ledger, name: str, known: str, noun: str, is_void: bool) -> str:
    """An id, with or without its agent, or the start of exactly one."""
    rows = ledger.execute(
        "select id, $1 in (id, bare) as is_exact "
        f"from (select id, regexp_replace(id, '^.*?:', '') as bare from ({known}) as known (id)) "
        "where $1 != '' and (starts_with(id, $1) or starts_with(bare, $1)) "
        "order by is_exact desc, id limit 3",
        [name],
    ).fetchall()
    ids: list[str] = [found for found, is_exact in rows if is_exact == rows[0][1]]
    if len(ids) == 1:
        return ids[0]
    if ids:
        raise UserError(f"More than one {noun} fits {name!r}, such as {' and '.join(ids[:2])}.")
    if not is_void:
        raise UserError(f"No voided {noun} fits {name!r}. `usage-assets void` lists them.")
    raise UserError(
        f"No {noun} fits {name!r}. Give an event_id of usage_events or, with --session, "
        "an id from `usage-assets report session`."
    )
