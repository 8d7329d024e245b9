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

itemized as (
    select
        part_of as call_id,
        min(ts) as first_ts,
        sum(input_tokens) as input,
        sum(output_tokens) as output,
        sum(cache_read_tokens) as cache_read,
        sum(cache_create_tokens) as cache_create,
        coalesce(sum(reported_cost_usd), 0) as cost
    from parts
    group by part_of
),

remainders as (
    select
        judged.* replace (
            -- What is missing came before the agent began to itemize.
            least(ts, first_ts) as ts,
            greatest(0, input_tokens - input)::bigint as input_tokens,
            greatest(0, output_tokens - output)::bigint as output_tokens,
            greatest(0, cache_read_tokens - cache_read)::bigint as cache_read_tokens,
            greatest(0, cache_create_tokens - cache_create)::bigint as cache_create_tokens,
            if(reported_cost_usd > cost, reported_cost_usd - cost, null)::decimal(28, 12)
                as reported_cost_usd,
            coalesce(caveat, 'remainder') as caveat
        )
    from judged
    inner join itemized using (call_id)
)

select * from judged
anti join itemized using (call_id)
union all by name
-- A cost with no tokens left is rounding.
select * from remainders
where input_tokens + output_tokens + cache_read_tokens + cache_create_tokens > 0
