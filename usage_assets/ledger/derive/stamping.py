"""Writes what opt-in stampers add to events."""

from collections.abc import Iterable, Iterator, Sequence

from usage_assets.ledger.store.ledger import Ledger, insert_rows
from usage_assets.stampers import Page
from usage_assets.stampers.running import Stampers

PAGE_ROWS = 1000


class Stamping:
    """The named stampers, as the `stamp` step of normalize."""

    def __init__(self, names: Sequence[str]) -> None:
        self._stampers = Stampers(names)

    def __call__(self, ledger: Ledger) -> None:
        """Stamp the incoming events, and fill in unchanged ones that a stamper has never seen."""
        stampers, known = self._stampers, ledger.state().stamp_columns
        stampers.given.clear()
        stampers.types.clear()
        ledger.execute(
            "create or replace temp table stamps (event_id varchar, name varchar, value varchar)"
        )
        if stampers.started:
            for page in _pages(ledger, (known.get(name, []) for name in stampers.started)):
                insert_rows(ledger, "stamps", stampers.stamp(page))
        for column, types in stampers.types.items():
            _write_column(ledger, column, types)
        learnt = {name: sorted(given) for name, given in stampers.given.items() if given}
        ledger.set_state(stamp_columns=known | learnt)


def _pages(ledger: Ledger, columns_of_each: Iterable[list[str]]) -> Iterator[Page]:
    unstamped = " or ".join(
        " and ".join(["true", *(f'"{column}" is null' for column in columns)])
        for columns in columns_of_each
    )
    rows = ledger.value(
        "create or replace temp table to_stamp as select * from events "
        "where event_id in (select event_id from incoming) "
        f"or event_id in (select event_id from stored where {unstamped}) order by ts, event_id"
    )
    for start in range(0, rows, PAGE_ROWS):
        yield ledger.rows(
            "from to_stamp where rowid >= ? and rowid < ?", [start, start + PAGE_ROWS]
        )


def common_type(types: set[str]) -> str:
    """Values of several types widen the column, so that none is lost."""
    return (
        min(types) if len(types) == 1 else "DOUBLE" if types == {"BIGINT", "DOUBLE"} else "VARCHAR"
    )


def _write_column(ledger: Ledger, column: str, types: set[str]) -> None:
    stored_type = ledger.value(
        "select data_type from duckdb_columns() "
        "where table_name = 'usage_events' and column_name = ?",
        [column],
    )
    kind = common_type(types | {stored_type} if stored_type else types)
    if stored_type is None:
        ledger.execute(f'alter table usage_events add column "{column}" {kind}')
    elif stored_type != kind:
        ledger.execute(f'alter table usage_events alter "{column}" type {kind}')
    ledger.execute(f'alter table incoming add column "{column}" {kind}')
    for table in ("incoming", "usage_events"):
        ledger.execute(
            f'update {table} as stamped set "{column}" = stamps.value::{kind} from stamps '
            "where stamps.name = ? and stamps.event_id = stamped.event_id "
            f'and stamped."{column}" is null',
            [column],
        )
