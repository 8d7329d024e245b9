insert into restatements
with changes as (
    select day, provider, sum(columns('^(inserted|updated|removed|events_delta|cost_delta_usd)$'))
    from pending_changes
    where load_id = $load and day < $today and project is not null
    group by day, provider
),

totals as (
    select day, provider, count(*) as events, sum(cost_usd) as cost_usd
    from usage_events
    where day in (select day from changes)
    group by day, provider
)

select
    $load, $now, if($cause = 'new_data', 'late_file', $cause), day, provider,
    inserted, updated, removed,
    coalesce(events, 0) - events_delta, coalesce(events, 0),
    coalesce(cost_usd, 0) - cost_delta_usd, coalesce(cost_usd, 0),
    date_diff('second', timezone($zone, (day + 1)::timestamp)::timestamp, $now)
from changes
left join totals using (day, provider)
