"""The settings to go on with while config.toml has a mistake.

Agents delete their logs, so a typo that nobody notices must not stop the archiving. Each top-level
key that is broken keeps its last good value, and only what needs that key is refused.
"""

from collections.abc import Collection
from contextlib import suppress
from typing import Any, NamedTuple

import msgspec

from usage_assets.config import Config, as_config, read_toml
from usage_assets.errors import UserError
from usage_assets.home import Home, write_whole
from usage_assets.readers.scan import find_roots

EVERY_KEY = Config.__struct_fields__
# What any count of usage rests on.
COUNTING = ("timezone", "roots", "prices", "etl", "team")
# What is paid and charged rests on these too.
MONEY = (*COUNTING, "contracts", "plans", "bills", "exchange_rates")
# The copy leaves these out of every table, so that a secret is in one file only.
_SECRETS = {"storage_options", "pseudonym_key", "urls", "digest", "conf"}

Tables = dict[str, Any]


class Settings(NamedTuple):
    config: Config
    mistake: str = ""
    broken: frozenset[str] = frozenset()
    # There is history, but no record of its settings: the broken keys have their defaults.
    is_guess: bool = False

    @property
    def problem(self) -> str:
        """The mistake, and what is being done about it. Empty if there is none."""
        if self.is_guess or not self.mistake:
            return self.mistake
        return f"{self.mistake}\nUntil it is mended, usage is counted with the last good settings."

    def lacks(self, needs: Collection[str]) -> bool:
        return self.is_guess or not self.broken.isdisjoint(needs)

    def config_for(self, needs: Collection[str]) -> Config:
        if self.lacks(needs):
            raise UserError(self.mistake)
        return self.config

    @property
    def version(self) -> dict[str, str]:
        """To put beside the sources' versions: a mistake, its mending and a new lake are news."""
        broken = ", ".join(sorted(self.broken)) or ("broken" if self.mistake else "")
        return {"config": broken} | ({"lake": self.config.spark.lake} if self.config.spark else {})


def working_config(home: Home, needs: Collection[str] = ()) -> Config:
    """The config, for work that can do with the last good value of all keys but `needs`."""
    return settings(home).config_for(needs)


def refuse_mistake(home: Home) -> None:
    """End a command that has done its work in spite of a mistake."""
    if problem := settings(home).problem:
        raise UserError(problem)


def settings(home: Home) -> Settings:
    copy, written = home.own("last-good-config.json"), None
    try:
        written = read_toml(home.config)
        found, good = Settings(_checked(home, written)), written
    except UserError as error:
        try:
            good = msgspec.json.decode(copy.read_bytes(), type=Tables)
            _checked(home, good)
            is_guess = False
        except (OSError, msgspec.DecodeError, UserError):
            good, is_guess = {}, home.warehouse.exists()
        good, broken = (good, set(EVERY_KEY)) if written is None else _merged(home, written, good)
        found = Settings(_checked(home, good), str(error), frozenset(broken), is_guess)
    content = msgspec.json.encode({key: _public(value) for key, value in good.items()})
    # A full disk gets its message from the work that follows.
    with suppress(OSError):
        if not found.is_guess and not (copy.exists() and copy.read_bytes() == content):
            write_whole(copy, content)
    return found


def _merged(home: Home, written: Tables, good: Tables) -> tuple[Tables, set[str]]:
    """The last good tables with each written one that is valid, and the keys that are not."""
    refused = dict(written)
    # Twice, since a table may be valid only together with a later one.
    for key in [*written, *written]:
        with suppress(UserError):
            _checked(home, good | {key: written[key]})
            good = good | {key: written[key]}
            refused.pop(key, None)
    for key, table in refused.items():
        if isinstance(table, dict) and key in good:
            with suppress(UserError):
                with_secrets = good[key] | {name: table[name] for name in _SECRETS & table.keys()}
                _checked(home, good | {key: with_secrets})
                good = good | {key: with_secrets}
    from difflib import get_close_matches

    meant = {near for key in refused for near in get_close_matches(key, EVERY_KEY, n=1)}
    # A key that has gone may be the misspelt one, or have slipped under a table's header.
    return good, meant | (good.keys() - written.keys())


def _public(value: Any) -> Any:
    return {k: value[k] for k in value if k not in _SECRETS} if isinstance(value, dict) else value


def _checked(home: Home, tables: Tables) -> Config:
    config = as_config(tables, home.config)
    if config.roots:
        find_roots(config)
    return config
