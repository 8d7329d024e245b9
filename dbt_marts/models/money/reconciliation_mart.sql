with days as (
    select * from {{ ref('billed_days') }}
),

matched as (
    select
        *,
        least(billed_tokens, priced_tokens) as same_tokens,
        least(billed_tokens - same_tokens, unpriced_tokens) as priceless_tokens,
        billed_usd / nullif(billed_tokens, 0) as billed_rate,
        ledger_usd / nullif(priced_tokens, 0) as ledger_rate
    from {{ ref('compared_tokens') }}
),

-- Tokens that only the bill has are valued at the bill's own rate.
models as (
    select
        vendor,
        day,
        model,
        sum(billed_usd) as billed_usd,
        sum(ledger_usd) as ledger_usd,
        sum(billed_tokens) as billed_tokens,
        sum(priced_tokens + unpriced_tokens) as ledger_tokens,
        sum(priced_tokens) as priced_tokens,
        coalesce(sum((billed_tokens - same_tokens - priceless_tokens) * billed_rate), 0) as unseen,
        coalesce(sum(same_tokens * (billed_rate - ledger_rate)), 0) as rate,
        coalesce(sum(priceless_tokens * billed_rate), 0) as unpriced,
        -- Half a cent a line, though among many lines the errors mostly cancel.
        1e-5 + least(0.005 * sum(rounded_lines), 0.01 * sqrt(sum(rounded_lines))) as allowance
    from matched
    group by vendor, day, model
),

-- The rest is money with no token counts, and tokens that only the ledger has.
judged as (
    select
        *,
        billed_usd - ledger_usd - unseen - rate - unpriced as rest,
        case
            when ledger_tokens = 0 and ledger_usd = 0 then 'unseen'
            when priced_tokens = 0 and ledger_usd = 0 then 'unpriced'
            when abs(rest) > allowance then 'unexplained'
        end as rest_is
    from models
),

other_charges as (
    select vendor, ts::date as day, charge, amount_usd as billed_usd, 0 as ledger_usd
    from {{ ref('current_bill') }}
    where is_agents is not false and charge != 'tokens'
    union all
    select vendor, day, 'web_search', 0, search_usd
    from {{ ref('expected_use') }}
    where search_usd != 0
),

split as (
    select
        vendor,
        day,
        model,
        'tokens' as charge,
        billed_tokens,
        ledger_tokens,
        billed_usd,
        ledger_usd,
        round(unseen + if(rest_is = 'unseen', rest, 0), 9)::decimal(28, 12) as unseen_usd,
        round(if(abs(rate) > allowance, rate, 0), 9)::decimal(28, 12) as rate_usd,
        round(unpriced + if(rest_is = 'unpriced', rest, 0), 9)::decimal(28, 12) as unpriced_usd,
        0 as not_tokens_usd,
        round(if(rest_is = 'unexplained', rest, 0), 9)::decimal(28, 12) as unexplained_usd
    from judged

    union all

    select
        vendor, day, null, charge, 0, 0, sum(billed_usd), sum(ledger_usd),
        0, 0, 0, sum(billed_usd - ledger_usd), 0
    from other_charges
    group by vendor, day, charge
)

select
    split.vendor,
    split.day,
    model,
    charge,
    days.day is not null as is_billed_day,
    billed_tokens::bigint as billed_tokens,
    ledger_tokens::bigint as ledger_tokens,
    billed_usd,
    ledger_usd,
    billed_usd - ledger_usd as gap_usd,
    unseen_usd,
    rate_usd,
    unpriced_usd,
    not_tokens_usd,
    gap_usd - unseen_usd - rate_usd - unpriced_usd - not_tokens_usd - unexplained_usd
        as rounding_usd,
    unexplained_usd
from split
left join days on split.vendor = days.vendor and split.day = days.day
where (split.vendor, date_trunc('month', split.day)) in (
    select (vendor, date_trunc('month', day)) from days
)
