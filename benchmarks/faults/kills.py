"""Kill a command, run it again, delete the logs, and compare with a run that nothing disturbed."""

import json
import os
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from benchmarks.faults.scenes import LAST_DAY, MONTH
from benchmarks.faults.user import User
from benchmarks.sandbox import Failed

_SUMS = "select count(*), sum(cost_usd) from"


def nothing(user: User) -> None:
    return None


@dataclass(frozen=True)
class Case:
    name: str
    scene: str
    command: str
    # Of every thousand kills.
    share: int
    prepare: Callable[[User], object] = nothing
    # What else the command makes, besides the totals.
    result: Callable[[User], object] = nothing
    with_dagster: bool = False


def cut_the_warehouse(user: User) -> None:
    user.succeed("report")
    os.truncate(user.data.warehouse, 20_000)


def write_a_bill(user: User) -> None:
    (user.now / "bill.csv").write_text(
        "usage_date_utc,model,workspace,api_key,usage_type,context_window,token_type,cost_usd\n"
        f"{LAST_DAY},claude-opus-4-6,Default,ci,message,0-200k,output,12.50\n"
    )


def write_prices(user: User) -> None:
    prices = {"input_mtok": 7, "output_mtok": 35}
    models = [{"id": "claude-opus-4-6", "match": {"equals": "claude-opus-4-6"}, "prices": prices}]
    provider = {"id": "anthropic", "name": "Anthropic", "api_pattern": "none", "models": models}
    (user.now / "prices.json").write_text(json.dumps([provider]))


def sql(query: str) -> Callable[[User], object]:
    return lambda user: user.ask(f'sql "{query}"')[0]


def published(user: User) -> object:
    return user.query(f"attach '{user.data.marts}' as marts (read_only); {_SUMS} marts.daily_mart")


def exported_parquet(user: User) -> object:
    return user.query(f"{_SUMS} 'lake/usage_events/*/*.parquet'")


def exported_delta(user: User) -> object:
    return user.ask(f'delta sql lake/usage_events "{_SUMS} delta"')[0]


def central_totals(user: User) -> object:
    (user.now / "central").mkdir(exist_ok=True)
    (user.now / "central/config.toml").write_text(f'[team]\nsource = "{user.now / "team"}"\n')
    return user.ask("report", data="central")[0]["totals"]


def refresh(user: User) -> None:
    user.succeed("refresh")


def become_central(user: User) -> None:
    """Of a team in which another laptop has pushed."""
    user.delete_logs()
    user.succeed("push team --person ana", data="other")
    with user.data.config.open("a") as config:
        config.write(f'[team]\nsource = "{user.now / "team"}"\n')


def become_central_and_read(user: User) -> None:
    become_central(user)
    user.succeed("report")


_EXPORT = "export lake --no-refresh --as"
_BILLED = sql("select count(*) from bill_imports")
_CHARGED = sql("select count(*), sum(list_cost_usd) from closed_charges")
CASES = (
    Case("first report", "new", "report", 130),
    Case("report", "used", "report", 180),
    Case("collect", "used", "collect", 50),
    Case("check", "used", "check", 50),
    Case("repair", "used", "report", 50, cut_the_warehouse),
    Case("restore", "settled", "restore", 60),
    Case("import", "settled", "import other/warehouse.duckdb", 60),
    Case("void", "settled", "void --session {session}", 60),
    Case("purge", "settled", "purge", 50),
    Case("prices update", "settled", "prices update prices.json", 50, write_prices),
    Case("bills import", "settled", "bills import bill.csv", 50, write_a_bill, _BILLED),
    Case("close", "settled", f"close {MONTH}", 50, result=_CHARGED),
    Case("push", "used", "push team --person ana", 50, result=central_totals),
    Case("central report", "settled", "report", 40, become_central),
    Case("remove-person", "settled", "delta remove-person ana --yes", 20, become_central_and_read),
    Case("refresh", "used", "refresh", 10, result=published, with_dagster=True),
    Case("export Delta", "used", f"{_EXPORT} delta", 20, refresh, exported_delta, True),
    Case("export Parquet", "used", f"{_EXPORT} parquet", 20, refresh, exported_parquet, True),
)


class Killing:
    """One case, after a run that shows how long it takes and what it should leave."""

    def __init__(self, user: User, case: Case) -> None:
        self.user, self.case = user, case
        user.go_back_to(case.scene)
        case.prepare(user)
        self.command = case.command
        if "{session}" in case.command:
            [row] = user.ask('sql "select min(session_id) as session from usage_events"')[0]
            self.command = case.command.format(**row)
        user.save(f"before {case.name}")
        self.cpu_seconds = user.succeed(self.command).cpu_seconds
        self.expected = self._state()

    def trial(self, share: float) -> str:
        """Kill the command at this share of its time. If it ends first, try a little earlier."""
        user, seconds = self.user, max(0.001, share * self.cpu_seconds)
        while True:
            user.go_back_to(f"before {self.case.name}")
            had_warehouse = user.data.warehouse.exists()
            if user.run(self.command, kill_after=seconds).was_killed:
                break
            seconds *= 0.95
        if had_warehouse and not user.data.warehouse.exists():
            raise Failed("The kill left no warehouse.")
        again = user.run(self.command)
        if again.status and "already" not in again.stderr:
            raise Failed(f"The next run ended with {again.status}: {again.stderr[-1500:]}")
        if (state := self._state()) != self.expected:
            raise Failed(f"Expected {self.expected}, and got {state}.")
        return "exact"

    def _state(self) -> tuple[Any, ...]:
        self.user.delete_logs()
        answer, warnings = self.user.ask("report")
        return answer["totals"], warnings, self.case.result(self.user)
