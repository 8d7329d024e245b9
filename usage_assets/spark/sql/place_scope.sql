-- Each session's true size, and a place that keeps a shard to few of the team's files.
create or replace temp table scope as
select session_key, coalesce(size, 0) as size, place, shard
from (select session_key, shard from scope)
left join (
    select session_key, sum(size)::bigint as size, min(place) as place
    from (
        select session_key, records as size, dense_rank() over (order by path) as place
        from outline
        semi join scope using (session_key)
        union all
        select session_key, 1, (1::bigint << 40) + rowid from warehouse.raw_messages
    )
    group by session_key
) using (session_key)
