"""Asks this machine's checkouts what has landed, and archives the answers as facts.

So they outlast the checkout, and reach a central install, which has none.
"""

from contextlib import suppress
from datetime import timedelta
from pathlib import Path
from subprocess import SubprocessError

from usage_assets import clock
from usage_assets.ledger.archive.records import archive_staged
from usage_assets.ledger.store.ledger import Ledger
from usage_assets.load import load
from usage_assets.marts import freshness
from usage_assets.outcomes.git import Checkout
from usage_assets.outcomes.landing import Work, findings

# Work that was found not to have landed is looked for again until it is this old.
PATIENCE = timedelta(days=180)

_OPEN = """
    select project, list((record_key, has_landed, kind, name, branch, ts)), min(ts)
    from session_outcomes as made
    inner join (
        select project, min(repository) as origin from directories where is_checkout group by all
    ) using (project)
    where (has_landed is null or not has_landed and ts > $oldest)
        and record_key in (
            select record_key from raw_messages where role = 'outcome' and source_root != 'team'
        )
        -- A number means nothing in another repository. A fork has its original's name.
        and (parse_filename(made.repository) = parse_filename(origin)) is not false
    group by project
"""
# A finding is a copy of the record that it is about, so that it travels as that does.
_STAGE = """
    create or replace temp table staged as
    select
        raw_messages.* exclude (
            session_key, match_key, response_key, request_key, load_id, loaded_at
        ) replace (
            kind || verdict as kind,
            merged_in as turn_id,
            md5_number_lower(concat(record_key, verdict, merged_in)) as record_key
        ),
        null::varchar as parent_session_id,
        null as limits
    from raw_messages
    inner join (
        select
            unnest($keys::ubigint[]) as record_key,
            unnest($verdicts::varchar[]) as verdict,
            unnest($numbers::varchar[]) as merged_in
    ) using (record_key)
    where role = 'outcome'
"""


def look_for_landings(ledger: Ledger) -> None:
    """Call it after a load: a session's project is that of its events."""
    news = []
    oldest = {"oldest": clock.now() - PATIENCE}
    for project, rows, first in ledger.execute(_OPEN, oldest).fetchall():
        known = {Work(*work): (key, has_landed) for key, has_landed, *work in rows}
        # Without git or the folder, the answer stays unknown.
        with suppress(OSError, SubprocessError):
            checkout = Checkout(Path(project), since=first - timedelta(days=1))
            for work, found in findings(checkout, list(known)):
                key, before = known[work]
                if found.has_landed != before:
                    verdict = "_landed" if found.has_landed else "_not_landed"
                    news.append((key, verdict, found.merged_in))
    if news:
        columns = map(list, zip(*news, strict=True))
        with ledger.transaction():
            ledger.execute(_STAGE, dict(zip(("keys", "verdicts", "numbers"), columns, strict=True)))
            archive_staged(ledger)
            freshness.outdate(ledger)
        load(ledger, [])
