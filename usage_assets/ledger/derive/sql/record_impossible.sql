insert into impossible_calls by name
select
    provider,
    message_id,
    session_id,
    ts,
    greatest(*columns('_tokens$'), 0) as tokens,
    reported_cost_usd,
    source_path,
    record_key
from message_records
semi join (from raw_messages where role = 'impossible') using (record_key)
anti join impossible_calls using (record_key)
