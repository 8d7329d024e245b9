"""Follows the team's table, if there is one. Its store is asked seldom, first without the lock."""

import time

from usage_assets.config import Config
from usage_assets.lake import StoreError
from usage_assets.ledger.warehouse import Ledger

ASK_EVERY_SECONDS = 15.0


class TeamTable:
    def __init__(self) -> None:
        self._asked_about: object = None
        self._ask_at = 0.0
        self._version = self._problem = ""
        self._is_unread = False

    def version(self, config: Config) -> str:
        if not config.team.source:
            self._version = self._problem = ""
        elif config.team != self._asked_about or time.monotonic() >= self._ask_at:
            from usage_assets.lake.pull import source_version

            self._asked_about, self._ask_at = config.team, time.monotonic() + ASK_EVERY_SECONDS
            try:
                self._version, self._problem = source_version(config), ""
            except StoreError as error:
                self._version, self._problem = "", str(error)
            self._is_unread = True
        return self._version + self._problem

    def pull(self, ledger: Ledger) -> str:
        """Archive what is new in it, and return what went wrong, if anything."""
        if self._version and self._is_unread:
            from usage_assets.lake.pull import pull

            try:
                pull(ledger)
                self._is_unread = False
            except StoreError as error:
                self._version, self._problem = "", str(error)
        return self._problem and f"{self._problem} The team's figures are from the last good read."
