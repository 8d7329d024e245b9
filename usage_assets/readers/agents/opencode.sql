-- A message keeps only its last step's tokens, and Kilo adds subagents to its cost, so its steps
-- replace it. Messages that agree on times, model and counts are a fork's copies of one.
with finals as (
    select *
    from messages
    where kind = 'message'
    qualify row_number() over (
        partition by request_id
        order by turn_id desc nulls last, input_tokens + output_tokens desc, record_key
    ) = 1
),

originals as (
    select
        request_id,
        min(request_id) over (
            partition by
                match_on, turn_id, vendor, model,
                input_tokens, cache_read_tokens, cache_create_tokens
        ) as original_id
    from finals
),

totals as (select * from messages where kind = 'total'),

-- From the archive, which still has the messages that were undone after they were read.
itemized as (
    select
        session_id,
        min(ts) as ts,
        max(input_tokens) as input,
        max(output_tokens + coalesce(reasoning_tokens, 0)) as output,
        max(cache_read_tokens) as cache_read,
        max(cache_create_tokens) as cache_create,
        max(reported_cost_usd) as cost
    from raw_messages
    where provider = $provider and kind = 'message'
        and session_id in (select session_id from totals)
    group by session_id, message_id
),

explained as (
    select
        totals.record_key,
        totals.ts,
        coalesce(sum(columns('^(input|output|cache_read|cache_create|cost)$')), 0) as '\0'
    from (select distinct record_key, session_id, ts, turn_id from totals) as totals
    left join itemized
        on totals.session_id = itemized.session_id
        and itemized.ts between try(epoch_ms(coalesce(turn_id::bigint, 0))) and totals.ts
    group by totals.record_key, totals.ts
),

-- A session's total counts for what its messages leave out.
remainders as (
    select
        totals.* replace (
            greatest(0, input_tokens - input)::bigint as input_tokens,
            greatest(0, output_tokens - output)::bigint as output_tokens,
            greatest(0, cache_read_tokens - cache_read)::bigint as cache_read_tokens,
            greatest(0, cache_create_tokens - cache_create)::bigint as cache_create_tokens,
            greatest(0, reported_cost_usd - cost)::decimal(28, 12) as reported_cost_usd
        ),
        message_id as call_id
    from totals
    inner join explained using (record_key, ts)
    -- A cost with no tokens left is rounding.
    where totals.input_tokens > input or totals.output_tokens > output
)

select
    messages.*,
    -- Part ids ascend.
    original_id || ':' || dense_rank() over (partition by request_id, kind order by message_id)
        as call_id
from messages
inner join originals using (request_id)
qualify kind = 'step' or not bool_or(kind = 'step') over (partition by original_id)
union all by name
select * from remainders
