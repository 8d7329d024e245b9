-- The links that go by time, on the days around the news. A record every ten minutes of a session's
-- span stands in for its real ones, so every true link is found, and perhaps a needless one.
create temp view moments as
with days as (
    select unnest([day - 2, day - 1, day, day + 1, day + 2])
    from (
        select day from changed
        union
        select ts::date from raw_messages where load_id >= getvariable('since_load')
        union
        select first_ts::date from outline where getvariable('since_load') = 0
    )
)

select
    0::ubigint as record_key, session_key, provider, vendor, grain, turn_id, person, machine,
    if(calls > 0, 'call', 'prompt') as role,
    unnest(list_append(range(first_ts, last_ts, interval 10 minute), last_ts)) as ts
from outline
where first_ts::date in (from days)
union all by name
select session_key, provider, vendor, grain, turn_id, person, machine, role, ts, imported_from
from raw_messages
where ts::date in (from days);

insert into links
select distinct session_key, other_session_key from nearby_sessions(moments);
