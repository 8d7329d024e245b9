-- Stands in for the archive while the scope is found and cut. It has the same sessions and links,
-- in a few rows for each.
create temp view raw_messages as
select
    rowid, session_key, match_key, response_key, request_key, origin_session_id, record_key, role,
    provider, vendor, grain, turn_id, person, machine, imported_from, cwd, ts, load_id
from warehouse.raw_messages
union all by name
select
    session_key, origin_session_id, cwd, first_ts as ts,
    if(session_key in (select session_key from changed), getvariable('load_id'), 0) as load_id
from outline
union all by name
select
    unnest([session_key, other_session_key]) as session_key,
    hash(session_key, other_session_key) as match_key,
    0 as load_id
from links;

-- The lake's events are found by their sessions.
create temp view usage_events as select null::ubigint as match_key, null::date as day where false;
