"""Seeded ids, sizes and filler text, and the JSON lines that they go into."""

import math
import random
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from functools import cache
from typing import Any, TypeVar

import msgspec

Record = dict[str, Any]
Choice = TypeVar("Choice")

LONGEST_TEXT = 1_000_000

# Quotes, backslashes, control characters and non-ASCII text are what a JSON parser slows down on.
_LINES = (
    "The {0} is built from each {1}, so I will check how the {2} is used before changing it.",
    "  {3}→    {0} = load_{1}({2}, retries={3})",
    "\tif ({0}.{1} !== null) {{ return {2}[{3}]; }}",
    '    raise ValueError("no {0} for this {1}")',
    "src/{0}/{1}.py:{3}: def update_{2}(self, {0}: str) -> None:",
    "- Move the {0} out of `{1}` and keep the {2} as it is",
    '{{"type": "{0}", "usage": {{"{1}": {3}}}, "pattern": "\\\\d+{2}"}}',
    "\x1b[32m✓\x1b[0m tests/test_{0}.py::test_{1}_keeps_its_{2} passed in {3} ms",
    "",
)
_WORDS = ("order", "cart", "invoice", "token", "queue", "schema", "route", "café", "index", "user")


class Dice(random.Random):
    """A random source that also makes ids and text. `text_scale` multiplies every text's length."""

    text_scale = 1.0

    def pick(self, weights: Mapping[Choice, float]) -> Choice:
        return self.choices(list(weights), list(weights.values()))[0]

    def chance(self, probability: float) -> bool:
        return self.random() < probability

    def size(self, median: float, spread: float = 1.0, limit: int = LONGEST_TEXT) -> int:
        """A positive number with a heavy tail."""
        return min(limit, 1 + int(median * math.exp(self.gauss(0, spread))))

    def hex(self, digits: int) -> str:
        return f"{self.getrandbits(4 * digits):0{digits}x}"

    def uuid(self, at: float | None = None) -> str:
        """A version 4 id or, given an instant, a version 7 id that starts with it."""
        h = self.hex(30)
        head = f"{h[:12]}4" if at is None else f"{int(at * 1000):012x}7"
        return f"{head[:8]}-{head[8:12]}-{head[12]}{h[12:15]}-a{h[15:18]}-{h[18:]}"

    def text(self, median: float, spread: float = 1.0) -> str:
        start = int(self.random() * LONGEST_TEXT)
        return _filler()[start : start + self.size(median * self.text_scale + 8, spread)]


@cache
def _filler() -> str:
    dice = random.Random(0)
    page = "\n".join(
        dice.choice(_LINES).format(*dice.sample(_WORDS, 3), dice.randrange(1000))
        for _ in range(2000)
    )
    return page * (2 * LONGEST_TEXT // len(page) + 1)


def stamp(at: float) -> str:
    return datetime.fromtimestamp(at, UTC).isoformat(timespec="milliseconds")[:-6] + "Z"


def json_lines(records: Iterable[Record]) -> bytes:
    return msgspec.json.Encoder().encode_lines(records)
