"""The CSV files that vendors' consoles export, each known by its columns."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, datetime
from decimal import Decimal
from typing import NamedTuple

from usage_assets.money.bills.line import (
    TOKENS,
    Format,
    Line,
    charge_named,
    check_currency,
    named,
    openai_cost,
    openai_usage,
    token_type,
)
from usage_assets.readers import spreadsheet
from usage_assets.readers.spreadsheet import Cell, Layout

Row = dict[str, Cell]

_MOST_TOKENS = 10**15
_CURSOR_CHARGED = re.compile("on.?demand|usage.?based", re.I)
_CURSOR_FREE = re.compile("included|free|charge|user api key", re.I)
# GitHub filled these days in afterwards, and its own tools charge nothing where the quota is 0.
_COPILOT_BACKFILL = (date(2026, 4, 24), date(2026, 4, 30))


@dataclass(frozen=True)
class Record:
    """One row. Its time and amount are read with their whole columns, which settle the spelling."""

    row: Row
    ts: datetime
    amount: Decimal | None
    # What the user should be told, counted over the file.
    remarks: Counter[str]

    def text(self, column: str) -> str:
        return " ".join(self.row[column].text.split()) if column in self.row else ""

    def label(self, column: str) -> str | None:
        return self.text(column) if self.text(column).strip("-") else None

    def names(self, *columns: str) -> list[str]:
        return named(*map(self.text, columns))

    def count(self, *columns: str) -> int:
        cells = [self.row[column] for column in columns if column in self.row]
        for cell in cells:
            if spreadsheet.is_rounded(cell) and _lacks_units(cell.text):
                raise cell.refusal("may have lost digits", "format the column as a number")
            if spreadsheet.whole_number(cell) > _MOST_TOKENS:
                raise cell.refusal("is more than any count of tokens", "correct it")
        return sum(map(spreadsheet.whole_number, cells))

    def dollars(self, column: str) -> Decimal:
        if self.amount is None:
            raise self.row[column].refusal("is not an amount in dollars", "fill it in")
        return self.amount


def _lacks_units(scientific: str) -> bool:
    digits, _, power = scientific.lower().partition("e")
    return int(power) > len(digits[2:])


def _anthropic_cost(record: Record) -> Line:
    return Line(
        ts=record.ts,
        keys=record.names("api_key", "api_key_id"),
        workspaces=record.names("workspace"),
        model=record.label("model"),
        charge=charge_named(record.text("cost_type")),
        token_type=token_type(record.text("token_type")),
        amount_usd=record.dollars("cost_usd"),
    )


def _anthropic_usage(record: Record) -> Line:
    return Line(
        ts=record.ts,
        keys=record.names("api_key", "api_key_id"),
        workspaces=record.names("workspace"),
        model=record.label("model_version|model"),
        input_tokens=record.count("usage_input_tokens_no_cache"),
        output_tokens=record.count("usage_output_tokens"),
        cache_read_tokens=record.count("usage_input_tokens_cache_read"),
        cache_create_tokens=record.count(*_ANTHROPIC_WRITES),
        cache_create_1h_tokens=record.count(_ANTHROPIC_WRITES[1]),
    )


def _openai_cost(record: Record) -> Line | None:
    if not (record.text("amount_value") or record.text("amount_currency")):
        return None
    check_currency(record.text("amount_currency"))
    line = Line(
        ts=record.ts,
        keys=record.names("api_key_id"),
        workspaces=record.names("project_id", "project_name"),
        amount_usd=record.dollars("amount_value"),
    )
    return openai_cost(line, record.label("line_item"))


def _openai_usage(record: Record) -> Line | None:
    if not (record.text("input_tokens") or record.text("model")):
        return None
    line = Line(
        ts=record.ts,
        keys=record.names("api_key_id"),
        workspaces=record.names("project_id", "project_name"),
        model=record.label("model"),
        input_tokens=record.count("input_tokens"),
        output_tokens=record.count("output_tokens"),
        cache_read_tokens=record.count("input_cached_tokens"),
        cache_create_tokens=record.count("input_cache_write_tokens"),
    )
    return openai_usage(line)


def _cursor(record: Record) -> Line:
    """A number under Cost is a charge only on an on-demand row."""
    kind = record.text("Kind")
    is_charged = _CURSOR_CHARGED.fullmatch(kind)
    if record.amount and not is_charged and not _CURSOR_FREE.search(kind):
        record.remarks[f"of the unknown kind {kind[:40]!r}, taken as not charged"] += 1
    if is_charged and record.amount is None:
        record.remarks["on demand with no amount, taken as not charged"] += 1
    return Line(
        ts=record.ts,
        keys=record.names("User"),
        model=record.label("Model"),
        amount_usd=record.amount if is_charged and record.amount else Decimal(0),
        input_tokens=record.count("Input (w/o Cache Write)"),
        output_tokens=record.count("Output Tokens|Output"),
        cache_read_tokens=record.count("Cache Read"),
        cache_create_tokens=record.count("Input (w/ Cache Write)"),
    )


def _copilot(record: Record) -> Line | None:
    if not re.search("copilot|spark", record.text("product") + record.text("sku"), re.I):
        record.remarks["of products other than Copilot, left out"] += 1
        return None
    charge = charge_named(record.text("sku"))
    is_void = (
        _COPILOT_BACKFILL[0] <= record.ts.date() <= _COPILOT_BACKFILL[1]
        and record.text("total_monthly_quota") == "0"
        and record.text("unit_type").lower() == "requests"
    )
    return Line(
        ts=record.ts,
        keys=record.names("username"),
        workspaces=record.names("organization"),
        model=record.label("model"),
        # Credits are tokens by another name. Requests and seats are not.
        charge=TOKENS if "credit" in charge else charge,
        amount_usd=Decimal(0) if is_void else record.dollars("net_amount"),
        input_tokens=record.count("input"),
        output_tokens=record.count("output"),
        cache_read_tokens=record.count("cache_read"),
        cache_create_tokens=record.count("cache_write"),
    )


class Sheet(NamedTuple):
    format: Format
    line: Callable[[Record], Line | None]
    # The first required column has the time. In a cost report, the second has the amount.
    layout: Layout


_ANTHROPIC_WRITES = ("usage_input_tokens_cache_write_5m", "usage_input_tokens_cache_write_1h")
_ANTHROPIC_LABELS = ("workspace", "api_key", "api_key_id")
_OPENAI_LABELS = ("start_time_iso", "end_time_iso", "api_key_id", "project_id", "project_name")
SHEETS = (
    Sheet(
        Format("Anthropic cost CSV", "anthropic"),
        _anthropic_cost,
        Layout(
            ("usage_date_utc", "cost_usd", "model"), (*_ANTHROPIC_LABELS, "token_type", "cost_type")
        ),
    ),
    Sheet(
        Format("Anthropic usage CSV", "anthropic", "usage"),
        _anthropic_usage,
        Layout(
            (
                *("usage_date_utc", "model_version|model", "usage_input_tokens_no_cache"),
                *("usage_input_tokens_cache_read", "usage_output_tokens", *_ANTHROPIC_WRITES),
            ),
            _ANTHROPIC_LABELS,
        ),
    ),
    Sheet(
        Format("OpenAI cost CSV", "openai"),
        _openai_cost,
        Layout(
            ("start_time", "amount_value", "end_time"),
            (*_OPENAI_LABELS, "amount_currency", "line_item"),
        ),
    ),
    Sheet(
        Format("OpenAI usage CSV", "openai", "usage"),
        _openai_usage,
        Layout(
            (
                *("start_time", "end_time", "model"),
                *("input_tokens", "output_tokens", "input_cached_tokens"),
            ),
            (*_OPENAI_LABELS, "input_cache_write_tokens"),
        ),
    ),
    Sheet(
        Format("Cursor usage CSV", "cursor"),
        _cursor,
        Layout(
            ("Date", "Cost", "Kind", "Model"),
            (
                *("User", "Input (w/o Cache Write)", "Input (w/ Cache Write)"),
                *("Cache Read", "Output Tokens|Output"),
            ),
        ),
    ),
    Sheet(
        Format("Copilot usage report", "github"),
        _copilot,
        Layout(
            ("date", "net_amount", "product", "sku", "unit_type"),
            (
                *("username", "organization", "model", "total_monthly_quota"),
                *("input", "output", "cache_read", "cache_write"),
            ),
        ),
    ),
)
