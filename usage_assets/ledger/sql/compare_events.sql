-- The stored events that are no longer right, and the derived ones that are not stored yet.
create or replace temp table stored as
select rowid as stored_row, *
from usage_events
where provider = getvariable('provider') and match_key in (select match_key from chunk_keys);

create or replace temp table incoming as
select * from derived
except all
select {columns} from stored;

create or replace temp table outgoing as
select *
from stored
where event_id in (select event_id from incoming) or event_id not in (select event_id from derived);
