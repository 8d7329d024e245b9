{{ mart(unit=['day']) }}

with events as (
    {{ stale_events() }}
)

select
    day,
    provider,
    {{ measures() }},
    count(distinct session_id) as sessions,
    count(distinct project) as projects
from events
group by day, provider
