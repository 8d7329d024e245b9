-- `place` orders sessions as the archive does, so that a shard is one stretch of it.
create or replace temp table scope as
select scope.*, count(raw.rowid) as size, min(raw.rowid) as place
from scope
left join raw_messages as raw using (session_key)
group by all
