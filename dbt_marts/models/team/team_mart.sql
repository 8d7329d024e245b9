{{ mart(unit=['day']) }}

with events as (
    {{ stale_events() }}
),

-- Summed first: a stamper may have given the events a column of any name, such as `team`.
summed as (
    select day, person, project, provider, model, {{ measures() }}
    from events
    group by day, person, project, provider, model
)

select
    summed.day,
    coalesce(members.team, 'unallocated') as team,
    summed.person,
    summed.project,
    coalesce(centres.cost_centre, 'unallocated') as cost_centre,
    summed.* exclude (day, person, project)
from summed
left join {{ source('team', 'team_members') }} as members
    on summed.person = members.person and summed.day between members.first_day and members.last_day
left join {{ source('team', 'cost_centres') }} as centres on summed.project = centres.project
