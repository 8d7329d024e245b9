-- What the tokens of the priced `events` would cost at other rates, each at its own time and size.
with other as (
    select
        unnest(
            from_json(
                $rates,
                '[{
                    "valid_from": "timestamp", "valid_before": "timestamp",
                    "minute_from": "integer", "minute_before": "integer",
                    "prompt_above": "bigint", "prompt_up_to": "bigint",
                    "{kind.rates[0]}": "decimal(18, 6)",
                    "cache_write_1h": "decimal(18, 6)"
                }]'
            ),
            recursive := true
        )
),

sized as (
    select
        *,
        if(grain = 'call', {prompt_tokens}, 0) as prompt,
        hour(ts) * 60 + minute(ts) as of_day
    from events
    where cost_usd is not null
)

select
    count(*) = count(other.input) as is_priced,
    sum(
        -- Fees for searches, and a cost that the agent reported, stay as they are.
        coalesce(
            cost_usd - {token_costs}
            + ((
                cache_create_1h_tokens * (other.cache_write_1h - other.cache_write)
                + {kind.column} * other.{kind.rates[0]}
            ) * 0.000001)::decimal(28, 12),
            cost_usd
        )
    ) as cost_usd
from sized
left join other
    on ts >= valid_from and ts < valid_before
    and of_day >= minute_from and of_day < minute_before
    and prompt > prompt_above and prompt <= prompt_up_to
