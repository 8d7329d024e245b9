-- Some backends number their responses, or give all the same id. A fork, and the parent of a
-- subagent, repeat a call with the same counters and at nearly the same time.
with timed as (
    select
        *,
        concat_ws(':', input_tokens, output_tokens, cache_read_tokens, cache_create_tokens) as usage,
        coalesce(ts - lag(ts) over twins < interval 2 second, false) as is_repeat
    from messages
    window twins as (
        partition by message_id, input_tokens, output_tokens, cache_read_tokens, cache_create_tokens
        order by ts
    )
),

dated as (
    select
        *,
        max(ts) filter (not is_repeat) over (partition by message_id, usage order by ts) as made_at
    from timed
)

-- The first call to use an id keeps it.
select
    * exclude (usage, is_repeat, made_at),
    if(
        (made_at, usage) = min((made_at, usage)) over (partition by message_id),
        message_id,
        concat_ws(':', message_id, epoch_ms(made_at), usage)
    ) as call_id
from dated
