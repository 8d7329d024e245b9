"""The chargeback as FOCUS, the FinOps Foundation's format for cost and usage."""

import json
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from usage_assets.config.money import VENDORS
from usage_assets.errors import UserError
from usage_assets.lake.objects import Objects
from usage_assets.lake.store import Store
from usage_assets.ledger.store.days import ledger_zone
from usage_assets.ledger.store.ledger import Ledger
from usage_assets.money import models
from usage_assets.reports.filters import Row
from usage_assets.sql_files import sql

# A column of ours, so in the header of a CSV file and the footer of a Parquet one.
_SIGN = b"x_EstimatedBy"
_AS_CSV = {
    "TIMESTAMP WITH TIME ZONE": "strftime({}, '%Y-%m-%dT%H:%M:%SZ')",
    # A name that starts like a formula stays text in a spreadsheet.
    "VARCHAR": r"regexp_replace({}, '^(\s*[=+@-])', '''\1')",
}


class Target(NamedTuple):
    folder: Store
    name: str

    @classmethod
    def at(cls, store: Store) -> "Target":
        """A URI that ends in .csv or .parquet is the file. Any other is a folder for focus.csv."""
        if not store.uri.lower().endswith((".csv", ".parquet")):
            return cls(store, "focus.csv")
        folder, _, name = store.uri.replace("\\", "/").rpartition("/")
        return cls(replace(store, uri=folder or "/"), name)


def render(ledger: Ledger, target: Target) -> tuple[bytes, Row]:
    """The file's contents, and their sums."""
    select = models.query(sql("focus"), "postings")
    values = {"zone": ledger_zone(ledger).key, "sellers": json.dumps(VENDORS)}
    ledger.execute(f"create or replace temp table focus as {select}", values)
    file_format, cells = "parquet", ["*"]
    if target.name.lower().endswith(".csv"):
        described = ledger.execute("describe focus").fetchall()
        file_format = "csv"
        cells = [
            f"{_AS_CSV.get(kind, '{}').format(name)} as {name}" for name, kind, *_ in described
        ]
    draft = ledger.home.scratch / "focus"
    try:
        rows = f"select {', '.join(cells)} from focus order by rowid"
        ledger.execute(f"copy ({rows}) to ? (format {file_format})", [str(draft)])
        content = draft.read_bytes()
    finally:
        draft.unlink(missing_ok=True)
    [sums] = ledger.rows(
        "select count(*) as rows, coalesce(sum(BilledCost), 0) as charged_usd, "
        "coalesce(sum(x_UnpricedEvents), 0) as unpriced_events from focus"
    )
    return content, {"file": f"{target.folder.uri}/{target.name}"} | sums


def write(target: Target, content: bytes) -> None:
    """Replace an earlier export whole, and no other file."""
    objects = Objects(target.folder)
    with target.folder.explained():
        target.folder.make()
        with suppress(FileNotFoundError):
            if (found := objects.get(target.name)) and _SIGN not in found:
                raise UserError(
                    f"{target.folder.uri}/{target.name} is not a FOCUS export of usage-assets, and "
                    "has been left as it is. Choose another name."
                )
        objects.put(target.name, content)
