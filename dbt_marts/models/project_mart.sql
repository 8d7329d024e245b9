{{ mart(unit=['project']) }}

with events as (
    {{ stale_events() }}
),

sessions as (
    select
        project,
        {{ measures() }},
        min(ts) as first_ts,
        max(ts) as last_ts,
        min(day) as first_day,
        max(day) as last_day
    from events
    group by project, provider, session_id
)

select
    project,
    {{ summed_measures() }},
    count(*) as sessions,
    min(first_ts) as first_ts,
    max(last_ts) as last_ts,
    min(first_day) as first_day,
    max(last_day) as last_day
from sessions
group by project
