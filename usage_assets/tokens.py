"""The kinds of token that an event is billed for. They do not overlap, so they add up.

Code that treats all kinds alike iterates these. test_tokens.py lists the places that must say
something of their own about each kind, and fails until they do.
"""

from typing import NamedTuple


class Kind(NamedTuple):
    name: str
    heading: str
    # Its keys in a rate, the usual one first.
    rates: tuple[str, ...]
    is_in_prompt: bool = True

    @property
    def column(self) -> str:
        return f"{self.name}_tokens"

    @property
    def title(self) -> str:
        return self.name.title().replace("_", "")

    @property
    def cost_column(self) -> str:
        return f"{self.name}_cost_usd"


KINDS = (
    Kind("input", "Input", ("input",)),
    Kind("output", "Output", ("output",), is_in_prompt=False),
    Kind("cache_read", "Cache read", ("cache_read",)),
    Kind("cache_create", "Cache write", ("cache_write", "cache_write_1h")),
)
# What each rate follows where a price leaves it out.
RATE_PARENTS = {"cache_read": "input", "cache_write": "input", "cache_write_1h": "cache_write"}
TOKENS = tuple(kind.column for kind in KINDS)
TOKEN_COSTS = tuple(kind.cost_column for kind in KINDS)

# In SQL, over the columns of an event.
SUMS = {
    "all_tokens": " + ".join(TOKENS),
    "prompt_tokens": " + ".join(kind.column for kind in KINDS if kind.is_in_prompt),
    "token_costs": " + ".join(TOKEN_COSTS),
}
