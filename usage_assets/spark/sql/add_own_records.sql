-- The warehouse may hold a team's record from before Spark, or from an import. The table's own
-- row stands, and so does one that has taken its place under other labels.
insert into raw_messages by name
from own_records
anti join raw_messages using (record_key, ts)
where source_root != 'team' or record_key not in (from replaced)
