-- Rules, with each session total that has grown counted as its differences.
with counted as (
    select *, input_tokens + output_tokens + cache_read_tokens + cache_create_tokens as tokens
    from (
{judged}
    )
    where tokens > 0 or reported_cost_usd > 0
),

-- A counter that fell back was too high before.
readings as (
    select
        * replace (
            min(input_tokens) over onward as input_tokens,
            min(output_tokens) over onward as output_tokens,
            min(cache_read_tokens) over onward as cache_read_tokens,
            min(cache_create_tokens) over onward as cache_create_tokens,
            -- Choosing another model, with no new use, rewrites the total too.
            first_value(model ignore nulls) over sightings as model,
            first_value(vendor ignore nulls) over sightings as vendor
        )
    from counted
    where grain = 'session'
    window
        onward as (partition by call_id order by tokens desc),
        sightings as (partition by call_id, tokens order by ts, load_id, record_key)
),

-- Each reading counts for what it adds, on its own day and model.
growth as (
    select
        * replace (
            concat_ws(':', call_id, max(tokens) over before) as call_id,
            input_tokens - coalesce(max(input_tokens) over before, 0) as input_tokens,
            output_tokens - coalesce(max(output_tokens) over before, 0) as output_tokens,
            cache_read_tokens - coalesce(max(cache_read_tokens) over before, 0)
                as cache_read_tokens,
            cache_create_tokens - coalesce(max(cache_create_tokens) over before, 0)
                as cache_create_tokens,
            cache_create_1h_tokens
            - least(cache_create_1h_tokens, coalesce(max(cache_create_1h_tokens) over before, 0))
                as cache_create_1h_tokens,
            web_searches - least(web_searches, coalesce(max(web_searches) over before, 0))
                as web_searches,
            reported_cost_usd
            - least(reported_cost_usd, coalesce(max(reported_cost_usd) over before, 0))
                as reported_cost_usd
        )
    from readings
    window before as (
        partition by call_id order by tokens range between unbounded preceding and 1 preceding
    )
)

select * exclude (tokens)
from (from counted where grain != 'session' union all from growth)
