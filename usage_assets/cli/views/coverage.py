"""Which of a team's machines have pushed, as a table."""

from usage_assets.cli.common import tables
from usage_assets.cli.common.output import local_text
from usage_assets.cli.common.tables import Table, say
from usage_assets.reports.answer import Answer
from usage_assets.words import counts

_STYLES = {"ok": None, "missing": tables.BAD}


def print_coverage(found: Answer, *, err: bool) -> None:
    machines = found.coverage
    if not machines:
        say("No machine that this report covers has pushed to this ledger.", err=True)
        return

    def shown(value: object) -> str:
        return local_text(value, found.zone) or "-"

    table = Table(machines)
    columns = [
        table.name("Person", "person", shown),
        table.name("Machine", "machine", shown),
        table.text("Last push", "last_push_at", shown),
        table.text("Through", "through_day", shown),
        table.text("Status", "status"),
    ]
    if any(counts(machine["left_out"]) for machine in machines):
        columns.append(table.name("Left out", "left_out", lambda each: counts(each) or "-"))
    table.print(columns, lambda machine: _STYLES.get(machine["status"], tables.DOUBTFUL), err=err)
    say(err=err)
