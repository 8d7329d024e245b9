{{ mart(unit=['day']) }}

with events as (
    {{ stale_events() }}
)

select
    day,
    project,
    provider,
    model,
    speed,
    {{ measures() }},
    count(distinct session_id) as sessions
from events
group by day, project, provider, model, speed
