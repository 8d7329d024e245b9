"""The statements in each package's `sql` folder, by file name."""

import re
from functools import cache
from pathlib import Path

from usage_assets.tokens import KINDS, SUMS

_OF_EACH_KIND = re.compile(r"^.*\{kind\..*\n", re.MULTILINE)


@cache
def sql(name: str) -> str:
    return expanded(_paths()[name])


def expanded(path: Path) -> str:
    """With each sum over the kinds of token, such as `{all_tokens}`, written out.

    A line that has a field of `{kind}` is repeated for each kind.
    """
    text = path.read_text(encoding="utf-8")
    text = _OF_EACH_KIND.sub(lambda line: "".join(line[0].format(kind=k) for k in KINDS), text)
    for placeholder, expression in SUMS.items():
        text = text.replace(f"{{{placeholder}}}", f"({expression})")
    return text


@cache
def _paths() -> dict[str, Path]:
    package = Path(__file__).parent
    files = (*package.glob("*/sql/*.sql"), *package.glob("ledger/*/sql/*.sql"))
    return {path.stem: path for path in files}
