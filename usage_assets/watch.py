"""The version of every source, for the processes that stay up: the sensor and the dashboard."""

import time

from usage_assets.config import Config
from usage_assets.load import Source, all_sources, version_of
from usage_assets.readers.scan import Scan
from usage_assets.readers.watch import LogWatcher


class SourceWatcher:
    def __init__(self, ask_remote_every_seconds: float) -> None:
        self.logs = LogWatcher()
        self.found = Scan()
        self._pause = ask_remote_every_seconds
        # By name: under which config it was asked, when, and its answer.
        self._answers: dict[str, tuple[Config, float, str]] = {}

    def poll(self, config: Config) -> list[tuple[Source, str]]:
        self.found = self.logs.scan(config)
        return [(each, self._version(each, config)) for each in all_sources(config, self.found)]

    def _version(self, source: Source, config: Config) -> str:
        asked_under, asked_at, version = self._answers.get(source.name, (None, 0.0, ""))
        is_recent = asked_under == config and time.monotonic() < asked_at + self._pause
        if not (source.is_remote and is_recent):
            version = version_of(source)
            self._answers[source.name] = config, time.monotonic(), version
        return version
