"""A story is a list of steps, a line of text each, such as `push ana-1`."""

import traceback
from contextlib import contextmanager
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from typing import NamedTuple

import pytest

from usage_assets_tests.simulation.company import CENTRAL, LAPTOPS, LEAVER, Company, person_of
from usage_assets_tests.simulation.ending import end
from usage_assets_tests.simulation.shapes import SHAPES, Session
from usage_assets_tests.simulation.steps import FREE, STEPS

ALONE = [["ana-1"]]
PAIRS = [["ana-1", CENTRAL], ["bo-1", CENTRAL], ["ana-1", "ana-2"]]
CROWDS = [["ana-1", "bo-1", CENTRAL], ["ana-1", "ana-2", CENTRAL]]


class Size(NamedTuple):
    per_cent: int
    casts: list
    shapes: int
    sessions: int
    commands: int


# The most of each that a story has. A ledger's work grows with the kinds of record and hardly with
# their number. Most faults need only a few steps, so most stories are short.
LONG = Size(1, [[*LAPTOPS, CENTRAL]], len(SHAPES), 50, 18)
SIZES = (Size(50, ALONE, 4, 12, 3), Size(45, PAIRS, 3, 10, 3), Size(4, CROWDS, 4, 16, 5), LONG)


class Author:
    """Invents a seed's story. Each kind of word that a step can take is a method.

    One that gives None rules the step out. The subject is the machine that was last named.
    """

    def __init__(self, seed):
        self.random = Random(seed)
        [self.size] = self.random.choices(SIZES, [size.per_cent for size in SIZES])
        self.cast = self.random.choice(self.size.casts)
        self.sessions, self.logs = {}, []
        self.subject = self.contested = None

    def one_of(self, names):
        return self.random.choice(names) if names else None

    def up_to(self, most):
        return most if self.size is LONG else self.random.randint(1, most)

    def machine(self):
        self.subject = self.one_of(self.cast)
        return self.subject

    def laptop(self):
        self.subject = self.one_of([name for name in self.cast if name != CENTRAL])
        return self.subject

    def central(self):
        return CENTRAL if CENTRAL in self.cast else None

    def sender(self):
        return self.laptop() if CENTRAL in self.cast else None

    def leaver(self):
        return LEAVER if CENTRAL in self.cast and LEAVER in map(person_of, self.cast) else None

    def twin(self):
        """The other laptop of the subject's owner."""
        others = [name for name in self.cast if name != self.subject]
        return self.one_of([name for name in others if person_of(name) == person_of(self.subject)])

    def relative(self):
        """Nobody takes another person's laptop for their own."""
        if self.subject == CENTRAL:
            return self.laptop()
        return self.one_of([name for name in (self.twin(), CENTRAL) if name in self.cast])

    def session(self):
        """One of the subject's owner, or any on the central install."""
        owner = person_of(self.subject)
        return self.one_of([name for name, s in self.sessions.items() if owner in (None, s.person)])

    def call(self):
        """Often one that has been named before, so that decisions meet."""
        if not self.contested or self.random.random() < 0.6:
            self.contested = self.session()
        return self.contested and f"{self.contested}/0"

    def hours(self):
        return self.random.choice(["-9000", "-5", "0", "9000"])

    def team(self):
        return self.random.choice(["web", "data", "core"])

    def place_of_aliases(self):
        return self.random.choice(["config", "people-file"])

    def opening(self):
        pick = self.random.choice
        kinds = self.random.sample(list(SHAPES), self.up_to(self.size.shapes))
        numbers = self.random.sample(range(1, 4000), 1 + self.up_to(self.size.sessions - 1))
        exported, proxied = pick([0, 0.35, 0.7]), pick([0, 0, 0.5]) * (CENTRAL in self.cast)
        for place, number in enumerate(numbers):
            laptop, shape = self.laptop(), pick(kinds)
            # An import is dear, so there are two at most. A number's last digit is the day of its
            # report, which only another person may share.
            if "ccusage_day" in kinds and (place < 2) != (shape == "ccusage_day"):
                shape = pick(["ccusage_day", "claude"]) if place < 2 else "claude"
            day = any(session.person == person_of(laptop) for session in self.sessions.values())
            name = f"{shape}-{10 * number + day}"
            self.sessions[name] = Session(name, person_of(laptop))
            self.logs += [f"{name} {log}" for log in self.sessions[name].logs]
            yield f"begin {laptop} {name}"
            if self.random.random() < exported:
                place = CENTRAL if self.machine() == CENTRAL else "laptop"
                self.logs.append(f"{name} export")
                naming = pick(["named", "unnamed", "by-address"])
                yield f"export {name} {place} {pick(['with-ids', 'without-ids'])} {naming}"
            if self.random.random() < proxied:
                self.logs.append(f"{name} proxy")
                yield f"proxy {name} {pick(['named', 'by-address'])}"

    def story(self):
        lines = list(self.opening())
        # Leaving some verbs out lets the others meet more often.
        verbs = [verb for verb in STEPS if verb == "load" or self.random.random() < 0.7]
        weights, commands = (
            [STEPS[verb][1] for verb in verbs],
            1 + self.up_to(self.size.commands - 1),
        )
        share_written = max(0.25, 1 / commands - 0.2)
        verb = None
        while commands:
            # So does doing one thing twice, as when two machines close a month.
            if not verb or self.random.random() < 0.65:
                [verb] = self.random.choices(verbs, weights)
            if all(words := [getattr(self, kind)() for kind in STEPS[verb][2]]):
                for log in self.logs:
                    if self.random.random() < share_written:
                        lines.append(f"write {log} {self.random.choice([1, 2, 2, 3, 9])}")
                lines.append(" ".join([verb, *words]))
                commands -= verb not in FREE
        compared = self.machine()
        return lines + [f"trust {m}" for m in self.cast if m != compared and self.size is not LONG]


def act(company, story):
    for line in story:
        verb, *words = line.split()
        STEPS[verb][0](company, *words)


@contextmanager
def new_company():
    with TemporaryDirectory() as root, pytest.MonkeyPatch.context() as patch:
        yield Company(Path(root), patch)


def play(story):
    with new_company() as company:
        act(company, story)
        end(company)


def failure(story):
    """What goes wrong, if anything does. The first line says which kind of thing."""
    try:
        play(story)
    except AssertionError as error:
        return str(error)
    except Exception as error:
        return f"{type(error).__name__}\n{''.join(traceback.format_exception(error, limit=-4))}"
    return None


def shrink(story, wrong):
    """Leave out whole sessions, and then runs of steps, while the same kind of thing goes wrong."""

    def attempt(shorter):
        nonlocal story, wrong
        found = shorter != story and failure(shorter)
        if is_same := found and found.split("\n")[0] == wrong.split("\n")[0]:
            story, wrong = shorter, found
        return is_same

    def leave_out(parts, without):
        size = len(parts())
        while size := size // 2 if size != 3 else 2:
            for start in reversed(range(0, len(parts()), size)):
                attempt(without(parts()[start : start + size]))

    def sessions():
        return [line.split()[2] for line in story if line.startswith("begin ")]

    def without_sessions(names):
        return [line for line in story if not set(line.replace("/", " ").split()) & set(names)]

    def without_lines(places):
        return [line for place, line in enumerate(story) if place not in places]

    leave_out(sessions, without_sessions)
    leave_out(lambda: range(len(story)), without_lines)
    return story, wrong


def told(story, wrong):
    return "\n".join([*(f"    {line}" for line in story), wrong])
