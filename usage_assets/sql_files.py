"""The statements in each package's `sql` folder, by file name."""

from functools import cache
from pathlib import Path


@cache
def sql(name: str) -> str:
    return _paths()[name].read_text(encoding="utf-8")


@cache
def _paths() -> dict[str, Path]:
    return {path.stem: path for path in Path(__file__).parent.glob("*/sql/*.sql")}
