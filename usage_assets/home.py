"""The data folder: the only place that this program writes to."""

import os
import stat
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from usage_assets.errors import UserError


@dataclass(frozen=True)
class Home:
    path: Path

    @classmethod
    def locate(cls) -> "Home":
        """Find the data folder and create it, private to the user, if it is missing."""
        if chosen := os.environ.get("USAGE_ASSETS_HOME"):
            path = Path(chosen).expanduser().absolute()
        else:
            from platformdirs import user_data_path

            path = user_data_path("usage-assets", appauthor=False)
        if "?" in str(path):
            raise UserError(f"DuckDB cannot use a path with a '?' in it: {path}")
        try:
            path.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise UserError(
                f"Cannot use {path} as the data folder: {error.strerror}. "
                "Set USAGE_ASSETS_HOME to a folder that you can write to."
            ) from None
        home = cls(path)
        # A folder that the user made for us is closed too, but never one with other uses.
        with suppress(OSError):
            mode = path.stat().st_mode
            is_open = mode & 0o077 and not mode & stat.S_ISVTX
            if is_open and all(entry == home.config for entry in path.iterdir()):
                path.chmod(0o700)
        return home

    @property
    def config(self) -> Path:
        return self.path / "config.toml"

    @property
    def warehouse(self) -> Path:
        return self.path / "warehouse.duckdb"

    @property
    def marts(self) -> Path:
        return self.path / "marts.duckdb"

    @property
    def lock(self) -> Path:
        return self.path / "warehouse.lock"

    @property
    def change_signal(self) -> Path:
        """Touched whenever a load leaves days pending, so that watchers need not open DuckDB."""
        return self.path / "changed"

    @property
    def zone(self) -> Path:
        """A copy of the warehouse's time zone, for code that must not wait for the lock."""
        return self.path / "timezone"

    @property
    def backups(self) -> Path:
        return self.path / "backups"

    @property
    def scratch(self) -> Path:
        """Files that mean nothing once the lock is released."""
        return self.path / "scratch"

    @property
    def dagster(self) -> Path:
        return self.path / "dagster"

    @property
    def dbt(self) -> Path:
        return self.path / "dbt"
