"""Flip a bit in a file of the data folder or cut it short, and see what the ledger makes of it."""

import os
import re
from pathlib import Path
from random import Random

from benchmarks.faults.kills import published
from benchmarks.faults.user import User
from benchmarks.sandbox import Failed

# The files, and their share of every hundred trials. The config is the user's, and is left out.
TARGETS = {
    "warehouse": ("warehouse.duckdb", 50),
    "write-ahead log": ("warehouse.duckdb.wal", 20),
    "backups": ("backups/*", 10),
    "working files": ("usage-assets.d/*", 10),
    "marts.duckdb": ("marts.duckdb", 2),
    "Dagster's files": ("dagster/**/*", 6),
    "dbt's files": ("usage-assets.d/dbt/**/*", 2),
}
NEED_DAGSTER = ("marts.duckdb", "Dagster's files", "dbt's files")
NEWER_THAN_ANY_BACKUP = 3


class Damaging:
    def __init__(self, user: User, *, with_dagster: bool) -> None:
        self.user, self.scene = user, "materialized" if with_dagster else "settled"
        user.go_back_to(self.scene)
        self.totals = user.ask("report")[0]["totals"]
        self.marts = None
        if with_dagster:
            user.succeed("refresh")
            self.marts = published(user)

    def trial(self, target: str, dice: Random) -> str:
        user = self.user
        user.go_back_to(self.scene)
        files = sorted(user.data.path.glob(TARGETS[target][0]))
        harm = _harm(dice.choice([f for f in files if f.is_file() and f.stat().st_size]), dice)
        try:
            return self._judge(target)
        except Failed as failure:
            raise Failed(f"After {harm}: {failure.message}") from None

    def _judge(self, target: str) -> str:
        user, outcome = self.user, "exact"
        if target in NEED_DAGSTER:
            if (first := user.run("refresh")).status:
                if not (named := re.search("`usage-assets (.+?)`", first.stderr)):
                    raise Failed(f"`refresh` failed and named no command: {first.stderr[-1500:]}")
                user.succeed(named[1])
                user.succeed("refresh")
                outcome = "exact after the named command"
            if published(user) != self.marts:
                raise Failed("marts.duckdb is wrong.")
        first_answer = user.ask("report")
        # It reads every block, so no damage is left for later.
        doctor = user.run("doctor")
        for answer, warnings in (first_answer, user.ask("report")):
            lost = self.totals["events"] - answer["totals"]["events"]
            if answer["totals"] == self.totals and "has lost" not in warnings:
                continue
            if not 0 < lost <= NEWER_THAN_ANY_BACKUP or f"has lost {lost} call" not in warnings:
                raise Failed(f"Got {answer['totals']} for {self.totals}, with: {warnings}")
            outcome = "reported the loss"
        if doctor.status != (outcome == "reported the loss") or "Traceback" in doctor.stderr:
            raise Failed(f"`doctor` ended with {doctor.status}: {doctor.stdout}{doctor.stderr}")
        return outcome


def _harm(path: Path, dice: Random) -> str:
    """As a disk would do it, without changing the file's time."""
    before, data = path.stat(), bytearray(path.read_bytes())
    place = dice.randrange(len(data))
    if is_flip := dice.random() < 0.5:
        data[place] ^= 1 << dice.randrange(8)
    path.write_bytes(data if is_flip else data[:place])
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    return f"a {'flip' if is_flip else 'cut'} at byte {place:,} of {path.name}"
