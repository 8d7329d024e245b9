-- A total sums calls, of which some name it in part_of. It counts for the rest.
with judged as (
{judged}
),

parts as (
    select *
    from judged
    where part_of is not null
    qualify row_number() over (
        partition by call_id
        order by
            input_tokens + output_tokens + cache_read_tokens + cache_create_tokens desc,
            reported_cost_usd desc nulls last,
            ts desc,
            record_key
    ) = 1
),

-- The sum of a total's parts up to each instant.
itemized as (
    select distinct
        part_of as call_id,
        ts,
        sum(input_tokens) over so_far as input,
        sum(output_tokens) over so_far as output,
        sum(cache_read_tokens) over so_far as cache_read,
        sum(cache_create_tokens) over so_far as cache_create,
        coalesce(sum(reported_cost_usd) over so_far, 0) as cost
    from parts
    window so_far as (partition by part_of order by ts)
),

-- What all the parts leave of the latest reading.
leftovers as (
    select
        call_id,
        min(judged.ts) as first_reading_ts,
        min(whole.first_ts) as first_part_ts,
        max(input_tokens - input) as input,
        max(output_tokens - output) as output,
        max(cache_read_tokens - cache_read) as cache_read,
        max(cache_create_tokens - cache_create) as cache_create,
        max(reported_cost_usd - cost) as cost
    from judged
    inner join (
        select distinct on (call_id) * exclude (ts), min(ts) over (partition by call_id) as first_ts
        from itemized
        order by call_id, ts desc
    ) as whole using (call_id)
    group by call_id
),

-- An earlier reading of a growing total has its share of that: what was missing by then.
remainders as (
    select
        judged.* replace (
            -- What the first reading lacks came before the agent began to itemize.
            if(judged.ts = first_reading_ts, least(judged.ts, first_part_ts), judged.ts) as ts,
            greatest(0, least(input_tokens - coalesce(seen.input, 0), leftovers.input))::bigint
                as input_tokens,
            greatest(0, least(output_tokens - coalesce(seen.output, 0), leftovers.output))::bigint
                as output_tokens,
            greatest(
                0, least(cache_read_tokens - coalesce(seen.cache_read, 0), leftovers.cache_read)
            )::bigint as cache_read_tokens,
            greatest(
                0,
                least(cache_create_tokens - coalesce(seen.cache_create, 0), leftovers.cache_create)
            )::bigint as cache_create_tokens,
            if(
                reported_cost_usd > coalesce(seen.cost, 0) and leftovers.cost > 0,
                least(reported_cost_usd - coalesce(seen.cost, 0), leftovers.cost),
                null
            )::decimal(28, 12) as reported_cost_usd,
            coalesce(caveat, 'remainder') as caveat
        )
    from judged
    inner join leftovers using (call_id)
    asof left join itemized as seen on judged.call_id = seen.call_id and judged.ts >= seen.ts
)

select * from judged
anti join leftovers using (call_id)
union all by name
-- A cost with no tokens left is rounding.
select * from remainders
where input_tokens + output_tokens + cache_read_tokens + cache_create_tokens > 0
