"""config.toml: its shape, its defaults and how it is read."""

import re
import tomllib
from datetime import date
from pathlib import Path
from typing import Annotated, Any
from zoneinfo import ZoneInfo

import msgspec

from usage_assets.config.budgets import Budgets
from usage_assets.config.checks import Alerts, Checks, Purge
from usage_assets.config.dbt import Dbt
from usage_assets.config.lake import Export
from usage_assets.config.login import Login
from usage_assets.config.money import Bills, Contract, ExchangeRate, Plan, check_terms
from usage_assets.config.outcomes import Outcomes
from usage_assets.config.prices import Prices
from usage_assets.config.roots import RootEntry
from usage_assets.config.section import Section
from usage_assets.config.spark import Spark
from usage_assets.config.team import Team, label
from usage_assets.errors import UserError

# What pasting and Windows paths put in a line, and TOML's own message does not name.
_SLIPS = {
    "\N{NO-BREAK SPACE}": "That line has a non-breaking space: type a plain one.",
    "[\u2018\u2019\u201c\u201d]": "That line has curly quotes: type straight ones.",
    r'"[^"]*\\': r"Put a path with backslashes in single quotes, as in 'C:\logs'.",
}


class Etl(Section, frozen=True):
    stampers: tuple[str, ...] = ()
    labels: dict[str, str | int | float | bool] = {}


class Sensor(Section, frozen=True):
    min_run_interval_seconds: Annotated[float, msgspec.Meta(ge=0)] = 30


class Config(Section, frozen=True):
    timezone: str | None = None
    start_date: date = date(2025, 1, 1)
    roots: tuple[RootEntry, ...] = ()
    prices: Prices = Prices()
    dbt: Dbt = Dbt()
    etl: Etl = Etl()
    sensor: Sensor = Sensor()
    budgets: Budgets = Budgets()
    checks: Checks = Checks()
    alerts: Alerts = Alerts()
    purge: Purge = Purge()
    team: Team = Team()
    login: Login | None = None
    outcomes: Outcomes | None = None
    export: Export = Export()
    spark: Spark | None = None
    contracts: tuple[Contract, ...] = ()
    plans: tuple[Plan, ...] = ()
    exchange_rates: tuple[ExchangeRate, ...] = ()
    bills: Bills = Bills()

    def __post_init__(self) -> None:
        if self.timezone is not None:
            time_zone(self.timezone)
        if digest := self.alerts.digest:
            managers = self.login.teams_by_manager if self.login else {}
            if not managers or (digest is True and not self.alerts.urls):
                raise ValueError("[alerts] digest needs managers in [login], and a URL to go to")
            if digest is not True and (others := set(map(label, digest)) - managers.keys()):
                raise ValueError(f"[alerts] digest names {min(others)!r}, who manages no team")
        check_terms(self.contracts, self.plans, self.exchange_rates)


def time_zone(name: str) -> ZoneInfo:
    """The zone with this IANA name, in any letter case. Raises ValueError if there is none."""
    # A system's folder of zones has more names, which DuckDB and other machines do not know.
    wanted = re.sub("^(posix|right)/", "", name.strip())
    if wanted.lower() in ("localtime", "posixrules", "factory"):
        raise ValueError(
            f"{name!r} is not a time zone; leave it out for this machine's, "
            "or use a name such as Europe/Berlin"
        )
    try:
        return ZoneInfo(wanted)
    except (KeyError, ValueError, OSError):
        from zoneinfo import available_timezones

        for known in available_timezones():
            if known.lower() == wanted.lower():
                return ZoneInfo(known)
    raise ValueError(f"Unknown time zone {name!r}; use a name such as Europe/Berlin or UTC")


def load_config(path: Path) -> Config:
    """Refuses any mistake. Work that can go on past one uses `last_good.working_config`."""
    return as_config(read_toml(path), path)


def read_toml(path: Path) -> dict[str, Any]:
    try:
        text = path.read_text(encoding="utf-8-sig")
        return tomllib.loads(text)
    except FileNotFoundError:
        return {}
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise UserError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise UserError(f"{path}: {error}.{_likely_cause(text, error)}") from None


def as_config(tables: dict[str, Any], path: Path) -> Config:
    try:
        # Preparing to convert takes 4 ms, and most people have no config.
        return msgspec.convert(tables, Config, strict=False) if tables else Config()
    except msgspec.ValidationError as error:
        raise UserError(f"{path}: {str(error).replace('`$.', '`')}") from None


def _likely_cause(text: str, error: tomllib.TOMLDecodeError) -> str:
    """The line itself is not shown, since it may hold a secret."""
    place = re.search(r"at line (\d+)", str(error))
    line = text.split("\n")[int(place[1]) - 1] if place else ""
    return next((f" {cause}" for slip, cause in _SLIPS.items() if re.search(slip, line)), "")
