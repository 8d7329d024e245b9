"""Types of option that several commands share."""

import re
from contextlib import suppress
from datetime import date
from typing import Any

import click

_YEAR_FIRST = re.compile(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)|(\d{4})(\d\d)(\d\d)")


class _Day(click.ParamType[date]):
    name = "date"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> date:
        if isinstance(value, date):
            return value
        if found := _YEAR_FIRST.fullmatch(value.strip()):
            with suppress(ValueError):
                return date(*(int(part) for part in found.groups() if part))
        raise click.BadParameter(
            f"{value!r} is not a date. Write the year first: 2026-05-04 or 20260504."
        )


DAY = _Day()
