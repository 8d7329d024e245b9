"""Made-up agent logs with known totals, for the demo and the benchmark."""

from usage_assets.synthetic.calls import Totals
from usage_assets.synthetic.generate import (
    append_call,
    generate_home,
    generate_one_large_log,
    newest_log,
)

__all__ = ["Totals", "append_call", "generate_home", "generate_one_large_log", "newest_log"]
