-- Rows of lake_links.
with keys as materialized (
    from new_keys
    union all
    from old_keys semi join new_keys using (key)
),

shared as (
    select key, min(session_key) as other_session_key
    from keys
    group by key
    having min(session_key) != max(session_key)
)

select distinct session_key, other_session_key
from keys
inner join shared using (key)
where session_key != other_session_key
