-- A new row can change how any call of its session, or of that session's descendants, is counted
-- or attributed. Chunks follow the archive's order, so each one is a nearly contiguous scan.
create or replace temp table stale_keys as
with recursive touched (provider, session_id) as (
    select provider, session_id from raw_messages where load_id >= $load
    union
    select provider, session_id
    from raw_sessions
    where load_id >= $load or cwd in (select cwd from directories where load_id >= $load)
),

family (provider, session_id) as (
    select * from touched
    union
    select child.provider, child.session_id
    from raw_sessions as child
    inner join family
        on child.provider = family.provider and child.parent_session_id = family.session_id
),

keys as (
    select provider, match_key, rowid as place
    from raw_messages
    where role = 'call' and session_id in (select session_id from family)
    union all
    select provider, match_key, rowid as place
    from raw_messages
    where role = 'call' and origin_session_id in (select session_id from family)
)

select provider, match_key, min(place) as place
from keys
group by provider, match_key
