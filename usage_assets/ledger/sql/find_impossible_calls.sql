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
    and if(
        grain = 'call',
        tokens > 100_000_000 or web_searches > 10_000 or reported_cost_usd > 10_000,
        tokens > 100_000_000_000 or web_searches > 10_000_000 or reported_cost_usd > 10_000_000
    )
    and record_key not in (select record_key from impossible_calls)
