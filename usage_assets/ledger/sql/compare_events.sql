-- The derived events that are not stored yet, and the stored ones that are no longer right.
create or replace temp table incoming as
select derived.*
from derived
left join stored on derived.event_id = stored.event_id
where {differs};

create or replace temp table outgoing as
select *
from stored
anti join (select event_id from calls anti join incoming using (event_id)) using (event_id);
