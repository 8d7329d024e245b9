"""The states that trials start from."""

import shutil
from dataclasses import asdict
from datetime import timedelta

from benchmarks.faults.user import User
from benchmarks.sandbox import Failed
from usage_assets import clock, synthetic

DAYS = 3
# The last days of a month that can be closed.
LAST_DAY = clock.now().date().replace(day=1) - timedelta(days=1)
MONTH = f"{LAST_DAY:%Y-%m}"


def write_logs(user: User, seed: int) -> synthetic.Totals:
    return synthetic.generate_home(
        user.home, end=LAST_DAY, lines=300, files=6, days=DAYS, seed=seed, short_text=True
    )


def check_totals(user: User, right: synthetic.Totals) -> None:
    totals = user.ask("report")[0]["totals"]
    for name, value in asdict(right).items():
        if abs(totals[name] - float(value)) > 1e-6:
            raise Failed(f"Before any fault, {name} is {totals[name]} and should be {value}.")


def age_backups(user: User, days: int) -> None:
    """As if today's backup had been made so many days ago."""
    today = clock.now().date()
    for backup in user.data.backups.glob(f"daily-{today}.duckdb"):
        backup.rename(backup.with_stem(f"daily-{today - timedelta(days=days)}"))


def set_up(user: User, *, with_dagster: bool) -> None:
    """Save the scenes `new`, `used`, `settled` and, with Dagster, `materialized`."""
    user.go_back_to(None)
    user.data.path.mkdir()
    user.data.config.write_text(f"start_date = {LAST_DAY - timedelta(days=DAYS)}\n")
    write_logs(user, seed=9)
    user.succeed("report", data="other")
    user.delete_logs()
    totals = write_logs(user, seed=0)
    user.save("new")

    # History whose logs are gone, and enough backups for the next to displace one.
    check_totals(user, totals)
    user.delete_logs()
    age_backups(user, 400)
    [first] = user.data.backups.iterdir()
    for days in (1, 2, 3):
        shutil.copy(first, first.with_stem(f"daily-{clock.now().date() - timedelta(days=days)}"))
    totals += write_logs(user, seed=1)
    user.save("used")

    # Everything is archived, and the last calls are newer than any backup.
    for scene in ("settled", "materialized")[: 1 + with_dagster]:
        user.go_back_to("used")
        user.succeed("refresh" if scene == "materialized" else "report")
        expected = totals
        for _ in range(3):
            expected += synthetic.append_call(synthetic.newest_log(user.home))
            check_totals(user, expected)
        user.delete_logs()
        user.save(scene)
