"""Reads a CSV bill whole or not at all, as the vendor wrote it or as a spreadsheet saved it."""

from collections import Counter
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path

from usage_assets.money.bills.line import DAY, Bill, check_bucket, midnight, utc
from usage_assets.money.bills.sheets import SHEETS, Record, Row
from usage_assets.readers import UnreadableError
from usage_assets.readers.spreadsheet import amounts, find_table, times
from usage_assets.words import counted

_MINUTE = timedelta(minutes=1)


def read_csv(path: Path) -> Bill:
    table = find_table(path, [sheet.layout for sheet in SHEETS])
    [sheet] = (sheet for sheet in SHEETS if sheet.layout == table.layout)
    when, amount = sheet.layout.required[:2]
    rows = [row for row in table.rows if not _is_footer(row, when)]
    if not rows:
        raise UnreadableError("it has a header and no rows")
    if table.is_cut_short and rows[-1] is table.rows[-1]:
        raise UnreadableError(f"line {rows[-1][when].line} is cut short; download the file again")
    starts, ends = _periods(rows, when)
    is_cost = sheet.format.report == "cost"
    dollars = amounts([row[amount] for row in rows]) if is_cost else [None] * len(rows)
    remarks: Counter[str] = Counter()
    records = (Record(*values, remarks) for values in zip(rows, starts, dollars, strict=True))
    lines = [line for line in map(sheet.line, records) if line]
    notes = [f"{path.name} has {counted(n, 'row')} {remark}." for remark, n in remarks.items()]
    return Bill(path.name, sheet.format, min(starts), max(ends), lines, notes)


def _is_footer(row: Row, when: str) -> bool:
    """Whether it is a sum or a note that somebody added: it has no date and at most one word."""
    words = [cell for cell in row.values() if any(map(str.isalpha, cell.text))]
    filled = [cell for cell in row.values() if cell.text]
    if filled == words == [row[when]]:
        return not row[when].text[0].isdigit()
    is_sum = all("total" in cell.text.lower() or cell is row[when] for cell in words)
    return is_sum and not any(map(str.isdigit, row[when].text))


def _periods(rows: Sequence[Row], when: str) -> tuple[list[datetime], list[datetime]]:
    """The start and the end of what each row speaks for."""
    if when == "start_time":
        starts, ends = _instants(rows, when), _instants(rows, "end_time")
        for start, end in zip(starts, ends, strict=True):
            check_bucket(start, end)
        return starts, ends
    moments = times([row[when] for row in rows])
    if when == "Date" and any(moment != midnight(moment) for moment in moments):
        # Cursor's rows are calls, and its exports end within a day. A spreadsheet drops seconds.
        starts = [utc(moment).replace(second=0, microsecond=0) for moment in moments]
        return starts, [start + _MINUTE for start in starts]
    starts = list(map(midnight, moments))
    return starts, [start + DAY for start in starts]


def _instants(rows: Sequence[Row], column: str) -> list[datetime]:
    """From Unix seconds or, where a spreadsheet has rounded those, from the column beside them."""
    cells = [row[column] for row in rows]
    odd = next(
        (cell for cell in cells if not (cell.text.isdecimal() and len(cell.text) == 10)), None
    )
    if odd is None:
        return [utc(datetime.fromtimestamp(int(cell.text), UTC)) for cell in cells]
    if f"{column}_iso" not in rows[0]:
        raise odd.refusal("is not a time in Unix seconds", "format the column as a plain number")
    return list(map(utc, times([row[f"{column}_iso"] for row in rows])))
