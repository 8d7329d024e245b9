-- Takes back the new rows that repeat a record. To find them first would take a copy of each row.
delete from raw_messages as archived
using (
    select record_key, ts, min(rowid) as first_row
    from raw_messages
    semi join (from raw_messages where loaded_at = $now) using (record_key, ts)
    group by record_key, ts
    having count(*) > 1
) as repeats
where loaded_at = $now and archived.rowid > first_row
    and archived.record_key = repeats.record_key and archived.ts = repeats.ts
