"""Where rows wait between the warehouse and a store, so that a slow store never holds the lock."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock

from usage_assets.home import Home


@contextmanager
def staging(home: Home, name: str) -> Iterator[Path]:
    """A folder that one process has at a time. The next takes up what a killed one left."""
    folder = home.own(f"{name}-staging")
    with FileLock(home.own(f"{name}.lock")):
        folder.mkdir(mode=0o700, exist_ok=True)
        try:
            yield folder
        finally:
            shutil.rmtree(folder)
