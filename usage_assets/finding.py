"""What a check or the doctor has to say about one subject."""

from dataclasses import dataclass
from datetime import date, datetime

from usage_assets.config.checks import Severity


@dataclass(frozen=True)
class Finding:
    # The name of the check, or the doctor's section.
    check: str
    subject: str
    status: str
    detail: str
    # None if nobody need be told: all is well, or it is history. An error is a current failure.
    severity: Severity | None = None
    day: date | None = None
    # A problem is alerted once for each status and episode.
    episode: str = ""
    expected_at: datetime | None = None
    delay_seconds: int | None = None
    # The figure that the finding is about, for scripts.
    count: int | None = None
    # Lines to put in a settings file, or a command to run.
    fix: str | None = None

    @property
    def is_problem(self) -> bool:
        return self.severity in ("warning", "error")
