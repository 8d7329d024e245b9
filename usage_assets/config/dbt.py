"""[dbt]: the user's own models."""

import os
from pathlib import Path

from usage_assets.config.section import Section


class Dbt(Section, frozen=True):
    models: str | None = None

    def __post_init__(self) -> None:
        if self.folder and not self.folder.is_absolute():
            raise ValueError('models must be a full path, such as "~/my-models"')

    @property
    def folder(self) -> Path | None:
        return Path(os.path.expanduser(self.models)) if self.models else None  # noqa: PTH111
