with use as (
    select * from {{ ref('rated_use') }}
),

used_seats as (
    select distinct plan, date_trunc('month', day) as month, unnest([person, null]) as person
    from use
    where plan is not null
),

lines as (
    select
        day,
        'use' as kind,
        person,
        provider,
        account,
        model as item,
        speed,
        cost_centre,
        plan,
        times,
        arg_max(list_rates, utc_day) as list_rates,
        sum(events) as events,
        sum(if(is_priced, 0, events)) as unpriced_events,
        sum(input_tokens) as input_tokens,
        sum(output_tokens) as output_tokens,
        sum(cache_read_tokens) as cache_read_tokens,
        sum(cache_create_tokens) as cache_create_tokens,
        sum(list_cost_usd) as list_cost_usd
    from use
    group by all

    union all by name

    select
        fees.period_start as day,
        'seat' as kind,
        fees.person,
        fees.provider,
        fees.account,
        fees.plan as item,
        fees.plan,
        count(*) as seats,
        count(*) - count(used_seats.plan) as idle_seats,
        sum(fees.fee_usd) as seat_cost_usd
    from {{ ref('seat_fees') }} as fees
    left join used_seats
        on fees.plan = used_seats.plan
        and date_trunc('month', fees.period_start) = used_seats.month
        and fees.person is not distinct from used_seats.person
    group by all
)

select
    lines.day,
    lines.kind,
    coalesce(lines.person, 'unallocated') as person,
    lines.provider,
    coalesce(lines.account, 'default') as account,
    lines.item,
    coalesce(lines.speed, 'standard') as speed,
    coalesce(lines.cost_centre, 'unallocated') as cost_centre,
    coalesce(members.team, 'unallocated') as team,
    lines.plan,
    coalesce(lines.times, 1)::decimal(8, 6) as times,
    lines.list_rates,
    coalesce(columns('events$|_tokens$|seats$'), 0)::bigint,
    coalesce(columns('_usd$'), 0)::decimal(28, 12)
from lines
left join {{ source('money', 'team_members') }} as members
    on lines.person = members.person and lines.day between members.first_day and members.last_day
