"""Three laptops and a central install, driven only through `load` and the commands."""

import json
import os
from collections import defaultdict
from datetime import UTC, datetime, timedelta

from usage_assets_tests.agents.records import root
from usage_assets_tests.machine import Machine
from usage_assets_tests.simulation.bill import PRICES

CENTRAL = "central"
LAPTOPS = ("ana-1", "ana-2", "bo-1")
MACHINES = (*LAPTOPS, CENTRAL)
# The one whose label is corrected, and the one who leaves.
RENAMED, LEAVER = "ana", "bo"
SENDS_BRANCHES = "ana"
# What telemetry and gateways may call a person. Only an alias can tell who that is.
ADDRESSES = {"ana": "lind@acme.example", "bo": "rask@acme.example"}
PEOPLE_FILE = "people.csv"
MONTH = "2026-05"
# What Anthropic bills for it, whatever the calls cost.
INVOICE_USD = 12.34


def person_of(machine_name):
    return None if machine_name == CENTRAL else machine_name.partition("-")[0]


class Install(Machine):
    def __init__(self, company, name):
        super().__init__(company.root / name)
        self.company, self.name, self.person = company, name, person_of(name)
        self.label, self.clock_error = name, timedelta()
        self.has_pushed = self.has_gone_back = False
        self.is_derived_afresh = True
        # What MONTH was closed at here.
        self.closed_usd = None
        self.save_config()
        for folder in ("otel", "gateway", ".claude"):
            (self.user_home / folder).mkdir()

    def save_config(self):
        table = self.company.root / "table"
        team = f"source = '{table}'"
        if self.company.teams:
            team += f"\npeople = '{self.user_home / PEOPLE_FILE}'"
        if self.company.aliases_in == "config":
            team += "".join(f"\naliases.{person} = ['{to}']" for person, to in ADDRESSES.items())
        roots = root("otel", "~/otel") + root("litellm", "~/gateway")
        if self.person:
            person = self.company.labels[self.person]
            team = f"destination = '{table}'\nperson = '{person}'\nmachine = '{self.label}'"
            team += "\nsend_branches = true" * (self.person == SENDS_BRANCHES)
            if accounts := self.company.accounts[self.person]:
                roots += f"{root('claude', '~/.claude')}account = '{accounts[-1]}'\n"
        self.configure(f"[team]\n{team}\n{roots}{PRICES}")

    def now(self):
        return self.company.now + self.clock_error

    def use(self):
        """Give this process the machine's folders and clock."""
        self.company.now += timedelta(seconds=1)
        self.company.patch.setattr("usage_assets.clock.now", self.now)
        return self.activate(self.company.patch)

    def ledger(self, **options):
        self.use()
        return super().ledger(**options)

    def invoke(self, *arguments):
        self.use()
        return super().invoke(*arguments)

    def command(self, *arguments):
        result = self.invoke(*arguments)
        assert result.exit_code == 0, f"{arguments[0]} failed on {self.name}: {result.output}"
        return result

    def receive(self, log, count=None):
        if not log.is_whole:
            log.write(self, count)
            stamp = self.use().now().replace(tzinfo=UTC).timestamp()
            os.utime(self.user_home / log.path, (stamp, stamp))

    def chargeback(self):
        """What MONTH is closed at, if it is, and what is charged in all."""
        rows = json.loads(self.command("report", "chargeback", "--format", "json").stdout)["rows"]
        closed = [r["charged_usd"] for r in rows if (r["month"], r["status"]) == (MONTH, "closed")]
        return round(sum(closed), 6) if closed else None, sum(row["charged_usd"] for row in rows)


class Company:
    def __init__(self, root, patch):
        self.root, self.patch = root, patch
        # So that some scopes are cut, and some linked sessions are too many for a shard.
        patch.setattr("usage_assets.ledger.derive.scope.ROWS_PER_SHARD", 16)
        self.now = datetime(2026, 7, 1, 12)
        # Only those that a story names, since each costs time.
        self.machines = {}
        self.sessions = {}
        # Each log, with the machine that is sure to get all of it.
        self.homes = []
        self.labels = {person_of(name): person_of(name) for name in LAPTOPS}
        # Each label that a person has given to the folder of Claude Code's logs, in order.
        self.accounts = defaultdict(list)
        self.exported_names = set()
        # Where the central install is told whose the ADDRESSES are: "config" or "people-file".
        self.aliases_in = None
        # For each call, who voided it or put it back, in order: the machine and the event's id.
        self.decisions = defaultdict(list)
        self.removed = set()
        # Each team that the people file has put everybody in, in order.
        self.teams = []
        # The people who have imported the central ledger.
        self.see_all = set()
        self.has_closings = self.has_invoice = self.had_wrong_clock = False

    def __getitem__(self, name):
        if name not in self.machines:
            self.machines[name] = Install(self, name)
        return self.machines[name]

    def laptops(self, person=None):
        return [m for m in self.machines.values() if m.person and person in (None, m.person)]

    def has_addresses(self):
        return not self.exported_names.isdisjoint(ADDRESSES.values())

    def calls(self):
        return [call for session in self.sessions.values() for call in session.calls]
