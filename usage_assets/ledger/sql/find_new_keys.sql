-- The calls to derive again. `place` orders them as the archive does, so that a chunk of them is
-- a nearly contiguous scan. Not a temporary table, since two connections read it.
create or replace table memory.stale_keys as
with added as (
    select provider, session_id, grain, kind, match_key, rowid as place
    from raw_messages
    where load_id >= $load and role = 'call'
),

-- A sum may give way to the calls of its session, though they do not share its match_on.
sums as (
    select provider, match_key, rowid as place
    from raw_messages
    semi join (select provider, session_id from added where grain = 'call') using (provider, session_id)
    where load_id < $load and role = 'call' and grain != 'call'
),

-- An addendum adds to some call of its session.
amended as (
    select provider, match_key, rowid as place
    from raw_messages
    semi join (select provider, session_id from added where kind = 'addendum') using (provider, session_id)
    where load_id < $load and role = 'call'
),

-- A driver's total holds calls of Codex, which its rules take out once they are read.
drivers as (
    select provider, match_key, rowid as place
    from raw_messages
    where provider = 'hermes' and kind = 'reply' and ts >= (
        select min(ts) from raw_messages where load_id >= $load and provider = 'codex'
    )
),

withdrawn as (
    select provider, match_key, 0 as place from withdrawn_keys where load_id >= $load
)

select provider, match_key, min(place) as place
from (
    select provider, match_key, place from added
    union all from sums union all from amended union all from drivers union all from withdrawn
)
group by provider, match_key
