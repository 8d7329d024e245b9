from dataclasses import dataclass
from typing import Literal

Status = Literal["ok", "note", "warning", "error"]


@dataclass(frozen=True)
class Finding:
    section: str
    status: Status
    subject: str
    detail: str
    # The figure that the finding is about, for scripts.
    count: int | None = None
    # Lines to put in a settings file, or a command to run.
    fix: str | None = None
