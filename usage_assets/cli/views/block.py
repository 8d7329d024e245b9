"""The five-hour block that is under way."""

from zoneinfo import ZoneInfo

from usage_assets import clock
from usage_assets.cli.common import tables
from usage_assets.cli.common.output import local_text
from usage_assets.cli.common.tables import say
from usage_assets.reports.filters import Row
from usage_assets.words import dollars, rounded


def print_current_block(block: Row, zone: ZoneInfo) -> None:
    hours, minutes = divmod(int((block["block_end"] - clock.now()).total_seconds()) // 60, 60)
    say()
    end = local_text(block["block_end"], zone)[-5:]
    basis = f"Logged by {block['logged_by']}" if block["logged_by"] else "Inferred from the calls"
    say(f"The current block ends at {end}, in {hours} h {minutes} min. {basis}.", tables.GOOD)
    if block["tokens_per_minute"] is None:
        return
    rate = f"{rounded(block['tokens_per_minute'])} tokens a minute"
    projected = f"{rounded(block['projected_tokens'])} tokens"
    if block["cost_usd"] is not None:
        rate += f", {dollars(block['cost_per_hour_usd'])} an hour"
        projected += f", {dollars(block['projected_cost_usd'])}"
    say(f"Burn rate: {rate}.")
    say(f"Projected by its end: {projected}.")
