-- The rows in a file of a batch, in the shape that the archive takes.
create or replace temp macro part_rows(path) as table
select
    * exclude (file, reader) replace (coalesce(provider, reader) as provider),
    null::varchar as machine
from read_ndjson(
    path, columns = getvariable('fields'), maximum_object_size = 2097152, hive_partitioning = false
)
left join (
    select
        file[1]::integer as file, file[2] as reader, file[3] as account,
        file[4] as source_root, file[5] as source_path
    from unnest(getvariable('files')::json::varchar[][]) as listed (file)
) using (file);

create or replace temp table staged as from part_rows(getvariable('notes'));
