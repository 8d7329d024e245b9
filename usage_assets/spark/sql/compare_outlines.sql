create temp view outline as
from lake_outline where path in (from kept)
union all
from new_outline;

-- The days of sessions whose records are not the same as before. Merging files changes none.
-- Two records may become one when a laptop sends them under other labels. Any other loss is told.
create temp table changed as
select
    session_key,
    first_ts::date as day,
    if(bool_or(has_replaced and sign > 0), 0, greatest(0, -sum(sign * records))) as lost
from (
    select *, -1 as sign from lake_outline where path not in (from kept)
    union all
    select *, 1 from new_outline
)
group by all
having sum(sign * digest) != 0;
