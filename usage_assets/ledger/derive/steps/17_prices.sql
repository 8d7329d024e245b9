-- Each call at the list price in force at its own instant.
create or replace temp table events as
-- Rates are stored per million tokens. At the scale of a cost, no product needs rounding.
with per_token as (
    select
        *,
        if(is_us, us_multiplier, 1) * 0.000001 as scale,
        ({kind.rates[0]} * scale)::decimal(19, 12) as {kind.name}_rate,
        (cache_write_1h * scale)::decimal(19, 12) as long_write_rate
    from rates, (values (false), (true)) as regions (is_us)
),

rated as (
    select
        calls.* exclude (prompt_tokens, region, record_key, is_unlinked),
        rates.priced_model,
        rates.priced_speed,
        rates.source,
        greatest(*columns(getvariable('tokens'))) = 0 as has_no_tokens,
        {kind.column} * {kind.name}_rate as {kind.cost_column},
        cache_create_1h_tokens * (long_write_rate - cache_create_rate) as for_long_writes,
        web_searches * rates.search_fee as for_searches,
        cache_read_tokens * (input_rate - cache_read_rate)
        + cache_create_tokens * (input_rate - cache_create_rate) - for_long_writes as saved
    from calls
    left join per_token as rates
        on calls.provider = rates.provider
        and calls.model = rates.model and calls.vendor = rates.vendor and calls.speed = rates.speed
        and (region is not distinct from 'us') = is_us
        and ts >= valid_from and ts < valid_before
        and hour(ts) * 60 + minute(ts) >= minute_from and hour(ts) * 60 + minute(ts) < minute_before
        and prompt_tokens > prompt_above and prompt_tokens <= prompt_up_to
),

judged as (
    select
        * replace (cache_create_cost_usd + for_long_writes as cache_create_cost_usd),
        ({token_costs} + for_long_writes + for_searches)::decimal(28, 12) as rated_usd,
        -- A reported cost of zero means a subscription or no price, never a free call.
        coalesce(reported_cost_usd, 0) > 0 and (
            rated_usd is null
            -- Billed by the request, or for more tokens than were logged.
            or has_no_tokens
            -- An imported total was priced call by call, which its sums do not allow.
            or grain = 'day' and source != 'config'
            or caveat is not distinct from 'partial' and source != 'config'
            and round(reported_cost_usd - rated_usd, 6) > 0
        ) as is_reported
    from rated
)

select
    event_id, provider, account, session_id, project, git_branch, in_subagent as is_subagent,
    thread_id, thread_kind, subagent_type, tools_called,
    ts, timezone($zone, ts::timestamptz)::date as day,
    model, nullif(vendor, '') as vendor, priced_model, coalesce(priced_speed, speed) as speed, grain,
    columns(getvariable('tokens')), cache_create_1h_tokens, web_searches,
    if(is_reported, reported_cost_usd, rated_usd) as cost_usd,
    if(is_reported, 'reported', source) as cost_source,
    reported_cost_usd,
    if(is_reported, null, {kind.cost_column})::decimal(28, 12) as {kind.cost_column},
    saved::decimal(28, 12) as cache_savings_usd,
    caveat, person, machine, match_key
from judged
