"""The statements in each package's `sql` folder, by file name."""

import re
from functools import cache
from pathlib import Path

from usage_assets.tokens import KINDS, SUMS


@cache
def sql(name: str) -> str:
    """With each sum over the kinds of token, such as `{all_tokens}`, written out.

    A line that has a field of `{kind}` is repeated for each kind.
    """
    text = re.sub(
        r".*\{kind\..*\n",
        lambda line: "".join(line[0].format(kind=kind) for kind in KINDS),
        _paths()[name].read_text(encoding="utf-8"),
    )
    for placeholder, expression in SUMS.items():
        text = text.replace(f"{{{placeholder}}}", f"({expression})")
    return text


@cache
def _paths() -> dict[str, Path]:
    package = Path(__file__).parent
    files = (*package.glob("*/sql/*.sql"), *package.glob("ledger/*/sql/*.sql"))
    return {path.stem: path for path in files}
