{{ mart(unit=['day']) }}

with events as (
    {{ stale_events() }}
)

select
    day,
    model,
    speed,
    {{ measures() }},
    count(distinct (provider, session_id)) as sessions,
    count(distinct project) as projects
from events
group by day, model, speed
