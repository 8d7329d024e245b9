-- A day's calls, by the archive and by the events. A zone is less than a day from UTC.
insert into memory.stale_keys
with keys as (
    select provider, match_key, rowid as place
    from raw_messages
    where role = 'call' and ts >= $first::date - 1 and ts < $last::date + 2
    union all
    select provider, match_key, null as place
    from usage_events
    where day between $first and $last
)

select provider, match_key, coalesce(min(place), 0) as place
from keys
anti join memory.stale_keys using (provider, match_key)
group by provider, match_key
