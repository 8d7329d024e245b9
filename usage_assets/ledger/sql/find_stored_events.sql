create or replace temp table stored as
select *
from usage_events
where provider = getvariable('provider') and rowid in (
    select rowid from usage_events where match_key in (select match_key from chunk_keys)
)
