"""How long to rest between loads, so that constant writing leaves the core and the lock free."""

from dataclasses import dataclass
from math import inf

SHARE_OF_TIME = 0.25
# Idle time is saved up to this much, so that a burst of writes is loaded without a rest.
MOST_SAVED_SECONDS = 4.0
LONGEST_REST_SECONDS = 30.0


@dataclass
class Pace:
    # When the work so far will have been no more than its share of the time.
    _even_at: float = -inf

    def rest_after(self, started: float, ended: float) -> float:
        earned_from = max(self._even_at, started - MOST_SAVED_SECONDS)
        even_at = earned_from + (ended - started) / SHARE_OF_TIME
        self._even_at = min(even_at, ended + LONGEST_REST_SECONDS)
        return max(0, self._even_at - ended)
