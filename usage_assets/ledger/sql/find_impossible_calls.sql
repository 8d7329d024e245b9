-- The limits are ten times what the largest context holds, and a thousand times that for a sum.
insert into impossible_calls by name
select
    provider,
    message_id,
    session_id,
    ts,
    greatest(
        input_tokens, output_tokens, cache_read_tokens, cache_create_tokens, reasoning_tokens,
        tool_tokens, 0
    ) as tokens,
    reported_cost_usd,
    source_path,
    record_key
from raw_messages
where
    load_id >= $load and role = 'call'
    and greatest(tokens, 10_000 * web_searches, 10_000 * reported_cost_usd)
    > if(grain = 'call', 1e8, 1e11)
    and record_key not in (select record_key from impossible_calls)
