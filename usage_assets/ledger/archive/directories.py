"""What is known of each working directory. It outlasts the folder, and grows with each sighting."""

from collections.abc import Sequence
from pathlib import Path

import msgspec

from usage_assets.ledger.store.database import to_json
from usage_assets.ledger.store.ledger import Ledger, insert_rows
from usage_assets.readers import projects


class Directory(msgspec.Struct):
    cwd: str
    project: str
    folder: str
    is_checkout: bool
    # The first that it was known to hold. A row made under a later one names its own.
    repository: str | None
    load_id: int


_STAGED = "select cwd, arg_min(repository, ts) as logged from staged where cwd != '' group by cwd"


def look_again(
    ledger: Ledger, load_id: int, seen: str = _STAGED, parameters: Sequence[object] = ()
) -> tuple[list[Directory], dict[str, str | None]]:
    """The `seen` directories of which there is news, and what each reused one now holds."""
    news, reused = [], {}
    denied = dict.fromkeys(before := ledger.state().denied_directories, True)
    for cwd, logged, folder, was_checkout, known in ledger.execute(
        f"select cwd, logged, folder, is_checkout, repository from ({seen}) "
        "left join directories using (cwd)",
        parameters,
    ).fetchall():
        now = projects.resolve(cwd)
        denied[cwd] = now.is_denied
        if known and now.repository not in (None, known):
            reused[cwd] = now.repository
        path = now.path if now.is_checkout or folder is None else folder
        is_checkout = now.is_checkout or bool(was_checkout)
        repository = known or now.repository or logged
        if (path, is_checkout, repository) != (folder, was_checkout, known):
            news.append(Directory(cwd, path, path, is_checkout, repository, load_id))
    if (still := sorted(filter(denied.get, denied))) != before:
        ledger.set_state(denied_directories=still)
    return news, reused


def look_at_denied(ledger: Ledger) -> None:
    """This process may be let in where the one that read their calls was not."""
    if denied := ledger.state().denied_directories:
        load_id = ledger.state().load + 1
        seen = "select unnest(?::json::varchar[]) as cwd, null as logged"
        with ledger.transaction():
            news, _ = look_again(ledger, load_id, seen, [to_json(denied)])
            if news:
                record(ledger, news, load_id)
                ledger.set_state(unprocessed=True)


def record(ledger: Ledger, news: list[Directory], load_id: int) -> None:
    cwds = to_json([directory.cwd for directory in news])
    ledger.execute(
        "delete from directories where cwd in (select unnest(?::json::varchar[]))", [cwds]
    )
    insert_rows(ledger, "directories", news)
    ledger.run("gather_directories", load=load_id)


def note_home_remote(ledger: Ledger) -> None:
    """An agent below a home folder that is kept in git logs its remote, which no push may send."""
    if remote := projects.resolve(str(Path.home())).repository:
        ledger.execute("insert into home_remotes select ? except from home_remotes", [remote])
