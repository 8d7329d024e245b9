"""Signs of a changed log format or a mistyped price, which must never pass silently."""

from datetime import timedelta
from typing import NamedTuple

from usage_assets import clock, pricing
from usage_assets.config.prices import name_key
from usage_assets.ledger.store.ledger import Ledger

# Opening a session and leaving it writes less.
BYTES_WITHOUT_A_CALL = 10_000
# Side calls and killed runs make smaller differences every day.
TOLERANCE = 0.2
RECENT = timedelta(days=7)


class Agreement(NamedTuple):
    """An agent's own totals against the calls in its logs, in tokens."""

    provider: str
    sessions: int
    stated: int
    unlogged: int
    excess: int

    @property
    def is_poor(self) -> bool:
        return max(self.unlogged, self.excess) > TOLERANCE * self.stated


def doubts(ledger: Ledger) -> list[str]:
    """A sentence for each sign."""
    said = [
        f"no usage in the logs of {provider} since they last grew; their format may have changed."
        for provider in providers_without_usage(ledger)
    ]
    said += [
        f"the recent logs of {one.provider} disagree with its own totals."
        for one in agreements(ledger, RECENT)
        if one.is_poor
    ]
    return said


def agreements(ledger: Ledger, span: timedelta | None = None) -> list[Agreement]:
    """Over all time, or for the sessions of the `span` up to each agent's latest total."""
    if not ledger.value("select count(*) from agreements"):
        return []  # Every report asks, and this is quicker.
    rows = ledger.execute(
        """
        with recent as (
            from agreements
            qualify coalesce(ts >= max(ts) over (partition by provider) - ?::interval, true)
        )

        select provider, count(*), sum(stated), sum(unlogged), sum(excess)
        from recent
        group by provider
        having sum(stated) > 0
        order by provider
        """,
        [span],
    )
    return [Agreement(*row) for row in rows.fetchall()]


def providers_without_usage(ledger: Ledger) -> list[str]:
    """Agents whose logs have grown well after their last call, with no reply on its way."""
    grown = sorted(ledger.state().bytes_since_call.items())
    return [
        name
        for name, size in grown
        if size > BYTES_WITHOUT_A_CALL and _has_gone_quiet(ledger, name)
    ]


def _has_gone_quiet(ledger: Ledger, provider: str) -> bool:
    is_quiet: bool = ledger.value(
        """
        with files as (select root, modified_at from source_files where provider = $provider)

        select exists (from files) and not exists (
            from raw_messages
            where ts > (select max(modified_at) from files) - interval 1 hour
                and source_root in (select root from files)
                and (role = 'call' or ts > $now::timestamp - interval 5 minute)
        )
        """,
        {"provider": provider, "now": clock.now()},
    )
    return is_quiet


def unmatched_names(ledger: Ledger) -> list[str]:
    """The names under [prices] in the config that price no model in the ledger."""
    prices = ledger.config.prices
    names = [name for rate in prices.rates for name in rate.models]
    names += [alias.name for alias in prices.aliases]
    if not names or not ledger.value("select exists (from rates)"):
        return []
    priced = ledger.execute(
        "select distinct unnest([model, priced_model]) from rates "
        "where source in ('config', 'estimate')"
    ).fetchall()
    used = pricing.names_reached([name for (name,) in priced], prices)
    return [name for name in dict.fromkeys(names) if name_key(name) not in used]
