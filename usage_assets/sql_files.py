"""The statements in each package's `sql` folder, by file name."""

from functools import cache
from pathlib import Path


@cache
def sql(name: str) -> str:
    [path] = Path(__file__).parent.glob(f"*/sql/{name}.sql")
    return path.read_text(encoding="utf-8")
