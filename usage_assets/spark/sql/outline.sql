-- Rows of lake_outline. Digests add up, so a session's stays the same when its files are merged.
select * exclude (day)
from (
    select
        source_path as path, session_key, session_id, origin_session_id, provider, vendor, grain,
        if(grain = 'day', turn_id, null) as turn_id, person, machine, cwd, ts::date as day,
        min(ts) as first_ts,
        max(ts) as last_ts,
        count(*) as records,
        count_if(role = 'call')::bigint as calls,
        sum(digest >> 24)::bigint as digest,
        bool_or(has_replaced) as has_replaced
    from seen
    group by all
)
