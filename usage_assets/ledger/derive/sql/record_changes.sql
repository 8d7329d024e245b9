insert into pending_changes
with changes as (
    select
        day, provider, session_id, project, 1 as events, cost_usd,
        event_id in (select event_id from outgoing) as is_update
    from incoming
    union all
    select day, provider, session_id, project, -1, -cost_usd, event_id in (select event_id from incoming)
    from outgoing
)

select
    $load, day, provider, session_id, project,
    count_if(events > 0 and not is_update) as inserted,
    count_if(events > 0 and is_update) as updated,
    count_if(events < 0 and not is_update) as removed,
    sum(events),
    coalesce(sum(cost_usd), 0)
from changes
group by day, provider, session_id, project
