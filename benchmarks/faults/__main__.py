"""The command line: run the trials in a random order, and print a Markdown table."""

from collections import Counter, defaultdict
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

import click

from benchmarks import faults
from benchmarks.faults import damage, kills, scenes
from benchmarks.faults.user import User, import_everything
from benchmarks.sandbox import Failed

OUTCOMES = ("exact", "exact after the named command", "reported the loss", "failed")
Trial = tuple[str, Callable[[], str]]


@click.command(help=faults.__doc__)
@click.option("--kills", "kill_count", type=click.IntRange(min=0), default=1000, show_default=True)
@click.option("--damages", type=click.IntRange(min=0), default=200, show_default=True)
@click.option("--only", multiple=True, metavar="NAME", help="A command or a kind of file.")
@click.option("--dagster/--no-dagster", default=True, help="Include the trials that start it.")
@click.option("--seed", default=0, show_default=True)
def main(kill_count: int, damages: int, only: tuple[str, ...], dagster: bool, seed: int) -> None:
    import_everything(with_dagster=dagster)
    dice = Random(seed)
    results: dict[str, Counter[str]] = defaultdict(Counter)
    # Ctrl+C still prints the table of the trials so far.
    with TemporaryDirectory(prefix="usage-assets-faults-") as folder, suppress(KeyboardInterrupt):
        user = User(Path(folder).resolve())
        scenes.set_up(user, with_dagster=dagster)
        trials = _kills(user, kill_count, only, dagster, dice)
        trials += _damages(user, damages, only, dagster, dice)
        dice.shuffle(trials)
        for number, (name, trial) in enumerate(trials, 1):
            try:
                outcome, detail = trial(), ""
            except Failed as failure:
                outcome, detail = "failed", f". {failure.message}"
            results[name][outcome] += 1
            click.echo(f"{number}/{len(trials)} {name}: {outcome}{detail}", err=True)
    click.echo(f"| Fault | Trials | {' | '.join(map(str.capitalize, OUTCOMES))} |")
    click.echo("|---|" + "--:|" * (len(OUTCOMES) + 1))
    for name, counts in sorted(results.items()):
        click.echo(
            f"| {name} | {counts.total()} | {' | '.join(str(counts[o]) for o in OUTCOMES)} |"
        )
    raise SystemExit(any(counts["failed"] for counts in results.values()))


def _kills(
    user: User, count: int, only: tuple[str, ...], dagster: bool, dice: Random
) -> list[Trial]:
    cases = {case.name: case for case in kills.CASES if dagster or not case.with_dagster}
    killing = cache(lambda name: kills.Killing(user, cases[name]))

    def trial(name: str, share: float) -> str:
        return killing(name).trial(share)

    # One kill in each equal slice of the command's time.
    return [
        (f"Kill: {name}", partial(trial, name, (place + dice.random()) / number))
        for name, number in _shared(
            count, {n: case.share for n, case in cases.items()}, only
        ).items()
        for place in range(number)
    ]


def _damages(
    user: User, count: int, only: tuple[str, ...], dagster: bool, dice: Random
) -> list[Trial]:
    damaging = cache(lambda: damage.Damaging(user, with_dagster=dagster))
    shares = {
        name: share
        for name, (_, share) in damage.TARGETS.items()
        if dagster or name not in damage.NEED_DAGSTER
    }
    return [
        (f"Damage: {name}", partial(lambda name: damaging().trial(name, dice), name))
        for name, number in _shared(count, shares, only).items()
        for _ in range(number)
    ]


def _shared(count: int, shares: dict[str, int], only: tuple[str, ...]) -> Counter[str]:
    """Exactly `count` trials, in proportion to the shares."""
    lots = [name for name in shares if not only or name in only for _ in range(shares[name])]
    return Counter(lots[place * len(lots) // count] for place in range(count if lots else 0))


if __name__ == "__main__":
    main()
