-- The calls to derive again. `place` orders them as the archive does, so that a chunk of them is
-- a nearly contiguous scan.
create or replace temp table stale_keys as
select provider, match_key, min(rowid) as place
from raw_messages
where load_id >= $load and role = 'call'
group by provider, match_key
