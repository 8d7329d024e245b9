-- Rows of lake_prompts.
insert into lake_prompts by name
select provider, session_id, prompts, session_key, timezone($zone, ts::timestamptz)::date as last_day
from session_prompts
inner join (
    select provider, session_id, session_key, max(ts) as ts
    from raw_messages
    where role = 'prompt'
    group by all
) using (provider, session_id)
