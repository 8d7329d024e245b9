"""Contracts and plans that match no call, as a misspelt one would: it would change nothing."""

from usage_assets.config.money import VENDORS, labels
from usage_assets.ledger.store.ledger import Ledger

# `rates` has each agent's models, and is far smaller than the events.
_UNMATCHED = """
    with terms as (
        select 'The contract' as what, model_pattern, providers, account from contracts
        union
        select 'The plan ' || plan, model_pattern, providers, account from plan_seats
    ),

    called as (
        select provider, replace(lower(unnest([model, priced_model])), '.', '-') as name from rates
    )

    select what, concat_ws(
        ', ', 'provider ' || nullif(array_to_string(providers, ' or '), ''),
        'model ' || nullif(model_pattern, '*'), 'account ' || account
    )
    from terms
    where exists (from rates) and (
        account not in ({accounts})
        or not exists (
            from called
            where name glob model_pattern and (providers = [] or list_contains(providers, provider))
        )
    )
    order by all
"""


def unmatched_terms(ledger: Ledger) -> list[str]:
    has_accounts = any(each.account for each in (*ledger.config.contracts, *ledger.config.plans))
    accounts = "select lower(account) from (select distinct account from usage_events)"
    found = ledger.execute(_UNMATCHED.format(accounts=accounts if has_accounts else "null"))
    notes = [
        f"{what} for {scope} matches no call in the ledger." for what, scope in found.fetchall()
    ]
    terms = (*ledger.config.contracts, *ledger.config.plans)
    if odd := {name for each in terms for name in labels(each.seller)} - {*VENDORS, "google"}:
        logged = ledger.value("select list(distinct lower(vendor)) from usage_events") or ()
        notes += [
            f"No call was sold by {name!r}. Sellers include {', '.join(VENDORS)}."
            for name in sorted(odd - set(logged))
        ]
    return notes
