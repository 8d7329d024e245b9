"""This machine's rows as they leave it."""

import json
from collections.abc import Mapping
from pathlib import Path

from usage_assets.config.team import label
from usage_assets.ledger.archive import directories
from usage_assets.ledger.store.ledger import Ledger, insert_rows
from usage_assets.sql_files import sql
from usage_assets.team import columns
from usage_assets.team.consent import hold_back, named_accounts
from usage_assets.team.labels import project_name, pseudonym

_PLACES = """
    select distinct
        concat(cwd, chr(10), own_rows.repository),
        coalesce(project, ''),
        coalesce(own_rows.repository, directories.repository)
    from own_rows
    left join directories using (cwd)
"""


def write_outgoing(ledger: Ledger, path: Path) -> None:
    """Write every row as Parquet, without the columns that say who sends it."""
    ledger.execute(sql("sent_ids") + sql("disguises"))
    hold_back(ledger)
    _name_things(ledger)
    sent = [column for column in columns.SENT if column.name not in ("person", "machine")]
    query = (
        sql("outgoing_rows")
        .replace(
            "{columns}", columns.listed(f"{how}::{kind} as {name}" for name, kind, how in sent)
        )
        .replace("{identity}", columns.identity())
    )
    choices = {
        "send_branches": ledger.config.team.send_branches,
        "named_accounts": json.dumps(named_accounts(ledger.config)),
        "path": str(path),
    }
    ledger.execute(f"copy ({query}) to $path (format parquet)", choices)


def _name_things(ledger: Ledger) -> None:
    team = ledger.config.team
    places = ledger.execute(_PLACES).fetchall()
    owners = ledger.execute("select distinct account, named_person from own_rows").fetchall()
    directories.note_home_remote(ledger)
    of_home = {remote for (remote,) in ledger.execute("from home_remotes").fetchall()}
    names: dict[str, Mapping[str, str | None]] = {
        "sent_projects": {
            own: project_name(project, None if repository in of_home else repository)
            for own, project, repository in places
        },
        "sent_accounts": {own: pseudonym("account", own, team) for own, _ in owners}
        | {"default": "default"},
        "sent_people": {own: pseudonym("person", label(own), team) for _, own in owners if own},
    }
    for table, pairs in names.items():
        ledger.execute(f"create or replace temp table {table} (own varchar, sent varchar)")
        insert_rows(ledger, table, [{"own": own, "sent": sent} for own, sent in pairs.items()])
