"""A report as a table: the most that fits the terminal."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from usage_assets import tokens
from usage_assets.cli.common import markdown, tables
from usage_assets.cli.common.money_table import money
from usage_assets.cli.common.output import local_text
from usage_assets.cli.common.tables import GAP, Column, Table, room, say, width_of
from usage_assets.cli.views.block import print_current_block
from usage_assets.cli.views.budgets import print_budgets
from usage_assets.reports import outcomes
from usage_assets.reports.answer import Answer
from usage_assets.reports.dimensions import BY_COLUMN
from usage_assets.reports.filters import Row
from usage_assets.reports.names import short_projects, short_sessions
from usage_assets.reports.query import KINDS
from usage_assets.text import plain
from usage_assets.tokens import TOKENS
from usage_assets.words import counted, dollars, exact, rounded

_HEADINGS = {
    **{column: dimension.heading for column, dimension in BY_COLUMN.items()},
    "pull_request": "PR",
    "week": "Week of",
    "block_start": "Block start",
    "logged_by": "Window",
    "last_ts": "Last active",
    **{kind.column: kind.heading.replace(" ", "\n") for kind in tokens.KINDS},
    "cost_usd": "Cost",
    "unpriced_events": "Unpriced",
    "cache_savings_usd": "Cache\nsaved",
}
_NEVER_WRAPPED = (
    "pull_request",
    "ticket",
    "hour",
    "day",
    "week",
    "month",
    "block_start",
    "last_ts",
)
_NAME_OF_NONE = {
    "hour": "(daily totals)",
    **{column: dimension.unnamed for column, dimension in BY_COLUMN.items()},
    "logged_by": "inferred",
}
# The others show a budget only when it needs attention.
_KINDS_WITH_BUDGETS = ("daily", "weekly", "monthly", "project")
NO_ROWS = "No usage matches these filters."
_BAR_WIDTHS = range(6, 21)
_FEWEST_FIGURES_WIDTH = 28


def print_report(found: Answer) -> list[str]:
    """Returns the legend for the footer, as the view of every kind does."""
    report = found.report
    layout = _Layout.of(found)
    layout.table.print(layout.fitted(), _style)
    for row in report.rows:
        if row.get("is_active"):
            print_current_block(row, found.zone)
    if report.summary:
        say()
        for sentence in outcomes.sentences(report.summary):
            say(sentence)
    if not markdown.is_chosen():
        shows_all = report.kind in _KINDS_WITH_BUDGETS
        print_budgets([budget for budget in found.budgets if shows_all or budget.status != "ok"])
    legend = ["Cost is at list price, not a bill.", f"Time zone: {found.zone.key}."]
    saved = report.totals["cache_savings_usd"] or 0
    return [*legend, f"Caching saved {dollars(saved)}."] if saved > 0 else legend


@dataclass(frozen=True)
class _Layout:
    found: Answer
    # The report's rows, each followed by its parts, which have a "part" key.
    table: Table[Row]
    short: dict[str, dict[str, str]]

    @classmethod
    def of(cls, found: Answer) -> "_Layout":
        rows, breakdown = found.report.rows, found.report.breakdown
        lines = []
        for row in rows:
            lines += [row, *(part | {"part": breakdown} for part in row.get("breakdown", ()))]
        short = {
            "project": short_projects(found.projects),
            "session_id": short_sessions(row["session_id"] for row in lines if "session_id" in row),
        }
        *lines, totals = (
            line | {"tokens": sum(line[name] for name in TOKENS)}
            for line in (*lines, found.report.totals)
        )
        return cls(found, Table(lines, totals), short)

    def fitted(self) -> list[Column]:
        """Tokens in full, rounded or summed, whichever fits first; then extras while they fit."""
        report = self.found.report
        labels = self._labels()
        events = self._figures("events", exact)
        costs = [self._figures("cost_usd", dollars)]
        if currency := report.totals.get("currency"):
            costs.append(money(self.table, "Cost", "cost", currency))
        if report.totals["unpriced_events"]:
            costs.append(self._figures("unpriced_events", lambda n: exact(n) if n else ""))
            costs[-1].style = tables.DOUBTFUL
        for figures in (
            [self._figures(name, exact) for name in TOKENS],
            [self._figures(name, rounded) for name in TOKENS],
            [self._figures("tokens", rounded)],
        ):
            before = [*labels, events, *figures]
            if width_of([*before, *costs]) <= room():
                break

        def spare(*after: Column) -> int:
            return room() - width_of([*before, *costs, *after]) - GAP

        after: list[Column] = []
        if spare() >= _BAR_WIDTHS[0]:
            after.append(self._bars(min(spare(), max(room() // 10, 12), _BAR_WIDTHS[-1])))
        for name in ("people", "sessions"):
            if name in report.columns and (count := self._figures(name, exact)).width <= spare(
                *after
            ):
                before.insert(len(labels), count)
        if (saved := self._figures("cache_savings_usd", dollars)).width <= spare(*after):
            before.append(saved)
        if "models" in report.columns and not report.breakdown and spare(*after) >= 24:
            after.append(self._models(spare(*after)))
        return [*before, *costs, *after]

    def _labels(self) -> list[Column]:
        kind = self.found.report.kind
        names = ("last_ts", "session_id", "provider", "project") if kind == "session" else None
        *keys, last = names or KINDS[kind].keys
        columns = [*map(self._labels_of, keys), self._labels_of(last, has_parts=True)]
        if kind == "session" and width_of(columns) + _FEWEST_FIGURES_WIDTH > room():
            columns[0].cells = [cell.partition(" ")[0] for cell in columns[0].cells]
        if "tied_by" in self.found.report.columns:
            columns.append(self.table.name("Tied by", "tied_by", outcomes.ways))
        if "landed" in self.found.report.columns:
            columns.append(self.table.text("Landed", "landed"))
        return columns

    def _labels_of(self, name: str, *, has_parts: bool = False) -> Column:
        def label(line: Row) -> str:
            if "part" not in line:
                return self._label(line, name)
            return f"  {self._label(line, line['part'])}" if has_parts else ""

        wraps = name not in _NEVER_WRAPPED or (has_parts and self.found.report.breakdown)
        return (self.table.name if wraps else self.table.text)(_heading(name), label)

    def _label(self, line: Row, name: str) -> str:
        if name == "project" and line[name] is None:
            return ""
        if name == "pull_request" and line[name]:
            is_placed = "project" in KINDS[self.found.report.kind].keys
            return f"{'' if is_placed else self._label(line, 'project')}#{line[name]}"
        value = self.short.get(name, {}).get(line[name], line[name])
        return local_text(value, self.found.zone) or _NAME_OF_NONE.get(name, "(none)")

    def _figures(self, name: str, show: Callable[[Any], str]) -> Column:
        return self.table.figure(_heading(name), name, show)

    def _bars(self, width: int) -> Column:
        def cost(line: Row) -> Any:
            return 0 if "part" in line else line["cost_usd"] or 0

        largest = max(map(cost, self.table.rows)) or 1
        return self.table.bars(lambda line: cost(line) / largest, width)

    def _models(self, width: int) -> Column:
        def listed(models: list[str]) -> str:
            for shown in range(len(models), 0, -1):
                more = f" +{len(models) - shown}" if shown < len(models) else ""
                if len(text := plain(", ".join(models[:shown])) + more) <= width:
                    return text
            return counted(len(models), "model")

        return replace(self.table.name("Models", "models", listed), style=tables.DIM)


def _heading(name: str) -> str:
    return _HEADINGS.get(name, name.replace("_", " ").capitalize())


def _style(line: Row) -> tables.Style | None:
    return tables.DIM if "part" in line else tables.GOOD if line.get("is_active") else None
