-- A new call may be the agent's first, and end the days that imported totals stand for.
insert into memory.stale_keys by name
with earliest as (
    select provider, min(ts) as ts
    from raw_messages
    where load_id >= $load and role = 'call' and grain != 'day'
    group by provider
)

select totals.provider, match_key, min(totals.rowid) as place
from raw_messages as totals
inner join earliest on totals.provider = earliest.provider and totals.ts > earliest.ts - interval 1 day
where grain = 'day' and match_key not in (select match_key from memory.stale_keys)
group by all
