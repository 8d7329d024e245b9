"""Paths as users write them."""

from pathlib import Path

from usage_assets.errors import UserError


def expanded(path: str | Path) -> Path:
    """With the home folder in place of a leading ~ or ~name."""
    try:
        return Path(path).expanduser()
    except RuntimeError:
        raise UserError(
            f"{path} starts with the home folder of a user that this machine does not have. "
            "Write ~/ for your own, or give the full path."
        ) from None
