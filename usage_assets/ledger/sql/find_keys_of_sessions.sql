-- News of a session can change how its older calls, and its descendants', are counted or placed.
insert into memory.stale_keys
with recursive family (provider, session_id) as (
    select provider, session_id
    from raw_sessions
    where load_id >= $load or cwd in (select cwd from directories where load_id >= $load)
        -- One that began at the same instant as a new one may be its copy.
        or (provider, ts) in (select provider, ts from raw_sessions where load_id >= $load)
    union
    select child.provider, child.session_id
    from raw_sessions as child
    inner join family
        on child.provider = family.provider and child.parent_session_id = family.session_id
),

keys as (
    select provider, match_key, rowid as place
    from raw_messages
    where load_id < $load and role = 'call' and session_id in (select session_id from family)
    union all
    -- A call whose session is not known goes by its own folder.
    select provider, match_key, rowid as place
    from raw_messages
    where load_id < $load and role = 'call'
        and cwd in (select cwd from directories where load_id >= $load)
    union all
    -- Of any provider: one agent may mirror a session of another.
    select provider, match_key, rowid as place
    from raw_messages
    where load_id < $load and role = 'call' and origin_session_id in (select session_id from family)
)

select provider, match_key, min(place) as place
from keys
anti join memory.stale_keys using (provider, match_key)
group by provider, match_key
