"""A report as HTML, for a notebook."""

from decimal import Decimal
from html import escape

from usage_assets.reports.filters import Row
from usage_assets.words import dollars

MOST_SHOWN = 60


def html(columns: tuple[str, ...], rows: list[Row], totals: Row, notes: list[str]) -> str:
    def line(row: Row, tag: str) -> str:
        cells = (f"<{tag}>{escape(_text(name, row.get(name)))}</{tag}>" for name in columns)
        return f"<tr>{''.join(cells)}</tr>"

    if len(rows) > MOST_SHOWN:
        notes = [f"The first {MOST_SHOWN} of {len(rows):,} rows. The total is of all.", *notes]
    head = line(dict(zip(columns, columns, strict=True)), "th")
    body = "".join(line(row, "td") for row in rows[:MOST_SHOWN])
    foot = line({columns[0]: "Total"} | totals, "th") if totals else ""
    return with_notes(
        f"<table><thead>{head}</thead><tbody>{body}</tbody><tfoot>{foot}</tfoot></table>", notes
    )


def with_notes(table: str, notes: list[str]) -> str:
    said = "".join(f"<p>{escape(note)}</p>" for note in notes)
    # The class keeps a notebook from reading what stands between two dollar signs as a formula.
    return f'<div class="tex2jax_ignore mathjax_ignore">{table}{said}</div>'


def _text(name: str, value: object) -> str:
    match value:
        case Decimal():
            return (
                dollars(value) if name.endswith("_usd") and name != "per_usd" else f"{value:,.2f}"
            )
        case list():
            return ", ".join(map(str, value))
    return "" if value is None else str(value)
