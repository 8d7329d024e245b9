"""What can happen to a company. A step that makes no sense where it stands does nothing.

So any part of a story is a story, which is what lets one shrink. No step destroys a fact's last
copy, so the bill is always within reach.
"""

import shutil
from datetime import timedelta

from usage_assets.ledger.derive.events import Changes
from usage_assets_tests.simulation.company import (
    ADDRESSES,
    CENTRAL,
    INVOICE_USD,
    LEAVER,
    MONTH,
    PEOPLE_FILE,
    RENAMED,
    person_of,
)
from usage_assets_tests.simulation.shapes import Log, Session, exported, proxied

STEPS = {}
# These run no command, so a story's length leaves them out.
FREE = {
    *("sync", "lose_warehouse", "overwrite_warehouse", "set_clock"),
    *("relabel_machine", "relabel_person", "relabel_account"),
}


def step(weight, *kinds):
    """`kinds` name the words that follow the verb: see `stories.Author`."""

    def register(function):
        STEPS[function.__name__.rstrip("_")] = (function, weight, kinds)
        return function

    return register


@step(0)
def begin(company, laptop, name):
    session = company.sessions[name] = Session(name, person_of(laptop))
    company.homes += [(log, company[laptop]) for log in session.logs.values()]
    session.laptop = company[laptop]


@step(0)
def export(company, name, place, ids, naming):
    """The session's calls also go to a Collector, on its laptop or on the central install."""
    if not (session := company.sessions.get(name)):
        return
    # Nothing could tell that an export with no name is a removed person's.
    person = None if naming == "unnamed" and session.person != LEAVER else session.person
    if _needs_a_label(name, session):
        place = "laptop"
    if naming == "by-address" and place == CENTRAL:
        person = ADDRESSES[session.person]
    lines = [exported(call, has_ids=ids == "with-ids", person=person) for call in session.calls]
    if all(lines):
        log = session.logs["export"] = Log(f"otel/{name}.jsonl", lines)
        company.homes.append((log, company[CENTRAL] if place == CENTRAL else session.laptop))
        company.exported_names.add(person)


@step(0)
def proxy(company, name, naming):
    """The session's calls to Claude also pass a gateway, whose log the central install reads."""
    session = company.sessions.get(name)
    if session and not _needs_a_label(name, session):
        user = ADDRESSES[session.person] if naming == "by-address" else session.person
        lines = [proxied(call, user) for call in session.calls if call.agent == "claude"]
        log = session.logs["proxy"] = Log(f"gateway/{name}.jsonl", lines)
        company.homes.append((log, company[CENTRAL]))
        company.exported_names.add(user)


def _needs_a_label(name, session):
    """Only a push's label, which may be corrected, says whose imported day holds a call."""
    return name.startswith("ccusage_day") and session.person == RENAMED


@step(0)
def trust(company, name):
    """In the end this ledger is held to the bill alone, since a fresh derivation is dear."""
    company[name].is_derived_afresh = False


@step(1.5, "central")
def invoice(company, name):
    central = company[name]
    rows = f"usage_date_utc,model,cost_usd\n{MONTH}-28,Claude Sonnet 4.5,{INVOICE_USD}\n"
    central.command("bills", "import", central.write("cost.csv", rows.encode()), "--month", MONTH)
    company.has_invoice = True


@step(1.5, "central", "team")
def reorganize(company, name, team):
    """A day later, HR's file has everybody in this team, and gives no date."""
    company.now += timedelta(days=1)
    company.teams.append(team)
    aliases = ADDRESSES if company.aliases_in == "people-file" else {}
    rows = "".join(f"{person},{team},{aliases.get(person, '')}\n" for person in company.labels)
    company[name].write(PEOPLE_FILE, f"Person,Team,Aliases\n{rows}".encode())
    company[name].save_config()
    company[name].catch_up()


@step(1.5, "central", "place_of_aliases")
def give_aliases(company, name, place):
    company.aliases_in = company.aliases_in or place
    if company.aliases_in == "people-file":
        reorganize(company, name, company.teams[-1] if company.teams else "web")
    company[name].save_config()


@step(0)
def write(company, name, log_name, count):
    """More of one of a session's logs appears."""
    log = name in company.sessions and company.sessions[name].logs.get(log_name)
    for machine in (machine for each, machine in company.homes if each is log):
        machine.receive(log, int(count))


@step(2, "laptop", "session")
def sync(company, laptop, name):
    """A session's logs so far are copied here from its owner's other laptop."""
    session = company.sessions.get(name)
    if not session or session.person != person_of(laptop):
        return
    # A file that several sessions share is not copied over the other laptop's own.
    own = {log.path for log, home in company.homes if home is company[laptop]}
    for path in {log.path for log in session.logs.values()} - own:
        if (source := session.laptop.user_home / path).exists():
            company[laptop].write(path, source.read_bytes())


@step(5, "machine")
def load(company, machine):
    company[machine].catch_up()


@step(0.5, "machine")
def force(company, machine):
    company[machine].catch_up()
    changes = company[machine].catch_up(force=True)
    assert changes == Changes(), f"a force backfill changes {machine}\n{changes}"


@step(2, "machine")
def delete_logs(company, name):
    """Days after they were read, and so backed up, the logs of finished sessions go."""
    machine = company[name]
    company.now += timedelta(days=2)
    machine.catch_up()
    sessions = [session.logs.values() for session in company.sessions.values()]
    kept = {log.path for logs in sessions for log in logs if not all(one.is_whole for one in logs)}
    for path in {log.path for log, _ in company.homes} - kept:
        (machine.user_home / path).unlink(missing_ok=True)


@step(7, "sender")
def push(company, name):
    laptop = company[name]
    company[CENTRAL].use()
    if laptop.person in company.removed:
        laptop.invoke("push")
    else:
        laptop.command("push")
        laptop.has_pushed = True


@step(4, "machine", "relative")
def import_(company, name, other_name):
    """Only a push says whose a laptop is, so the central install waits for one."""
    machine, other = company[name], company[other_name]
    if other.home.warehouse.exists() and (name != CENTRAL or other.has_pushed):
        machine.command("import", other.home.path)
        if other_name == CENTRAL:
            company.see_all.add(machine.person)


@step(1, "machine")
def lose_warehouse(company, name):
    machine = company[name]
    for file in machine.home.path.glob("warehouse.duckdb*"):
        file.unlink()
    machine.has_pushed = False
    for log, home in company.homes:
        if home is machine and not log.is_watched:
            log.written = 0


@step(1, "laptop", "twin")
def overwrite_warehouse(company, name, other_name):
    """A sync tool puts the warehouse of the owner's other laptop in this one's place."""
    lose_warehouse(company, name)
    for file in company[other_name].home.path.glob("warehouse.duckdb*"):
        shutil.copy(file, company[name].home.path)


@step(1, "machine")
def go_back(company, name):
    """To the first backup. A later `restore` takes back what was set aside."""
    machine = company[name]
    if backups := sorted(machine.home.backups.glob("*.duckdb")):
        machine.command("restore", backups[0])
        machine.has_gone_back, machine.has_pushed, machine.closed_usd = True, False, None


@step(0.5, "machine")
def restore(company, name):
    if (machine := company[name]).home.warehouse.exists():
        machine.command("restore")
        machine.has_gone_back = False


@step(5, "machine", "call")
def void(company, name, call_name):
    """The call is voided, under whichever record of it this ledger counts; or it is put back."""
    session_name, _, place = call_name.partition("/")
    session, machine = company.sessions.get(session_name), company[name]
    if not session or machine.person not in (None, session.person):
        return
    call = session.calls[int(place)]
    decisions = company.decisions[call]
    # Under a wrong clock, one decision is later than another only if it was made in sight of it.
    if company.had_wrong_clock and len(decisions) > 1:
        return
    if len(decisions) % 2:
        event_id = decisions[-1][1]
        if machine.invoke("void", "--undo", event_id).exit_code == 0:
            decisions.append((machine, event_id))
    elif [other.input for other in session.calls].count(call.input) == 1:
        for event in machine.events():
            is_call = event["grain"] == "call" and event["caveat"] != "remainder"
            if is_call and event["input_tokens"] == call.input:
                machine.command("void", event["event_id"])
                decisions.append((machine, event["event_id"]))
                break


@step(1.5, "sender")
def relabel_machine(company, name):
    company[name].label += "x"
    company[name].save_config()


@step(1)
def relabel_person(company):
    company.labels[RENAMED] += ".berg"
    for laptop in company.laptops(RENAMED):
        laptop.save_config()


@step(2, "laptop")
def relabel_account(company, name):
    """On each of its owner's laptops."""
    accounts = company.accounts[person_of(name)]
    accounts.append(f"work-{len(accounts) + 1}")
    for laptop in company.laptops(person_of(name)):
        laptop.save_config()


@step(3, "machine")
def close(company, name):
    machine = company[name]
    if machine.invoke("close", MONTH, "--force").exit_code == 0:
        company.has_closings = True
        machine.closed_usd = machine.chargeback()[0]


@step(2, "leaver")
def remove_person(company, person):
    if any(laptop.has_pushed for laptop in company.laptops(person)):
        if company.has_addresses() and not company.aliases_in:
            give_aliases(company, CENTRAL, "config")
        company[CENTRAL].command("delta", "remove-person", person, "--yes")
        company.removed.add(person)


@step(1.5, "machine", "hours")
def set_clock(company, name, hours):
    company[name].clock_error = timedelta(hours=int(hours))
    company.had_wrong_clock = True
