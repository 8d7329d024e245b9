"""What the central install records about each machine: when it pushed, and what is missing."""

from collections import defaultdict
from collections.abc import Iterable
from hashlib import sha256
from typing import NamedTuple

from usage_assets import clock
from usage_assets.lake.objects import Entry
from usage_assets.ledger.faults import LOG_FAULTS
from usage_assets.ledger.store.ledger import Ledger, insert_rows
from usage_assets.team import inbox as layout
from usage_assets.team.coverage import DAMAGED, REFUSED
from usage_assets.team.fold import Former
from usage_assets.team.inbox import Folder, Status
from usage_assets.team.intake import Inbox
from usage_assets.team.labels import EPHEMERAL, Sender
from usage_assets.team.table import concurrently


class CheckIn(NamedTuple):
    sender: Sender
    status: Status


def position(status: Entry) -> str:
    """Stands in team_files for one writing of a status, without the labels in its path."""
    return f"status {sha256(f'{status.path} {status.stamp}'.encode()).hexdigest()[:32]}"


def read_statuses(
    ledger: Ledger, inbox: Inbox, folders: dict[Sender, Folder], read: set[str]
) -> None:
    """Record the check-ins that are not among the positions in `read`."""
    unread = [
        (sender, entry)
        for sender, folder in folders.items()
        for entry in folder.statuses.values()
        if position(entry) not in read
    ]
    if not unread:
        return
    statuses = concurrently(lambda each: _status(inbox, *each), unread)
    sound, damaged, positions = [], [], []
    for (sender, entry), status in zip(unread, statuses, strict=True):
        if status:
            sound.append(CheckIn(sender, status))
        elif inbox.is_blocked(sender):
            continue
        else:
            damaged.append((sender.person, sender.machine, 1, entry.path))
        positions.append({"path": position(entry)})
    with ledger.transaction():
        record(ledger, sound)
        note_faults(ledger, DAMAGED, damaged)
        insert_rows(ledger, "team_files", positions)


def _status(inbox: Inbox, sender: Sender, entry: Entry) -> Status | None:
    with inbox.contained(sender.person, sender.machine):
        return layout.read_note(inbox.objects, entry, Status)
    return None


def record(ledger: Ledger, check_ins: list[CheckIn]) -> None:
    """A push brings a machine's own counts, and sends again whatever was damaged."""
    if not check_ins:
        return
    now = clock.now()
    in_order = sorted(check_ins, key=lambda each: each.status.pushed_at)
    latest = {each.sender: each.status for each in in_order}
    ledger.execute("create or replace temp table checked_in as from machine_coverage limit 0")
    rows = [
        # A laptop whose clock runs ahead must not stay fresh until that time comes.
        vars(sender) | {"last_push_at": min(s.pushed_at, now), "is_ephemeral": s.is_ephemeral}
        for sender, s in latest.items()
    ]
    insert_rows(ledger, "checked_in", rows)
    ledger.execute(
        """
        delete from checked_in as new using machine_coverage as old
        where (old.person, old.machine) = (new.person, new.machine)
            and old.last_push_at > new.last_push_at;
        delete from machine_coverage
        where (person, machine) in (select person, machine from checked_in);
        insert into machine_coverage from checked_in
        """
    )
    ledger.execute(
        """
        delete from team_faults as fault using checked_in
        where fault.person in (checked_in.person, sha256(checked_in.person)[:16])
            and coalesce(fault.machine, checked_in.machine) = checked_in.machine
            and kind != $refused and (kind != $damaged or noticed_at <= last_push_at)
        """,
        {"refused": REFUSED, "damaged": DAMAGED},
    )
    newest = {
        Sender(*row) for row in ledger.execute("select person, machine from checked_in").fetchall()
    }
    for kind in LOG_FAULTS:
        counts = ((sender, latest[sender].faults.get(kind)) for sender in newest)
        note_faults(ledger, kind, [(*vars(sender).values(), n, None) for sender, n in counts if n])


def note_faults(ledger: Ledger, kind: str, faults: Iterable[tuple[object, ...]]) -> None:
    """Each is a person, a machine, a number and a path."""
    names, shared = (
        ("person", "machine", "number", "path"),
        {"kind": kind, "noticed_at": clock.now()},
    )
    if rows := [dict(zip(names, fault, strict=True)) | shared for fault in faults]:
        insert_rows(ledger, "team_faults", rows)


def former_labels(inbox: Inbox, folders: dict[Sender, Folder]) -> Former:
    """An installation with a status in several folders has had its labels corrected."""
    places: dict[str, dict[Sender, Entry]] = defaultdict(dict)
    for sender, folder in folders.items():
        for installation, entry in folder.statuses.items():
            if installation != EPHEMERAL:
                places[installation][sender] = entry
    former: dict[Sender, set[Sender]] = defaultdict(set)
    for entries in (entries for entries in places.values() if len(entries) > 1):
        statuses = {sender: _status(inbox, sender, entry) for sender, entry in entries.items()}
        order = {sender: (s.number, s.pushed_at) if s else () for sender, s in statuses.items()}
        *earlier, current = sorted(order, key=order.__getitem__)
        for number, sender in enumerate([*earlier, current]):
            former[sender].update(earlier[:number])
    return former


def retire_labels(
    ledger: Ledger, inbox: Inbox, folders: dict[Sender, Folder], former: Former
) -> None:
    """Forget a machine's former labels, once its history has arrived under the new ones."""
    for sender, labels in former.items():
        has_damage = "select true from team_faults where (person, machine, kind) = (?, ?, ?)"
        if inbox.is_blocked(sender) or ledger.value(has_damage, [*vars(sender).values(), DAMAGED]):
            continue
        for old in labels:
            moved = folders[old].statuses.keys() & folders[sender].statuses.keys()
            with inbox.contained(old.person, old.machine):
                if moved == folders[old].statuses.keys():
                    with ledger.transaction():
                        for table in ("machine_coverage", "team_faults"):
                            ledger.execute(
                                f"delete from {table} where (person, machine) = (?, ?)",
                                [old.person, old.machine],
                            )
                    inbox.objects.delete(layout.receipt_path(old))
                for installation in moved:
                    inbox.objects.delete(folders[old].statuses[installation].path)
