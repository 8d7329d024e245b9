with use as (
    select * from {{ ref('rated_use') }} where plan is not null
),

periods as (
    select
        plan_place,
        plan,
        period_start,
        period_end,
        count(*) as seats,
        sum(fee_usd) as fee_usd
    from {{ ref('seat_fees') }}
    group by all
)

select
    periods.plan,
    periods.period_start,
    periods.period_end,
    periods.seats,
    -- A plan that names nobody has one seat, whoever uses it.
    periods.seats - least(
        periods.seats, count(distinct coalesce(use.person, '')) filter (where use.events > 0)
    ) as idle_seats,
    coalesce(sum(use.events), 0)::bigint as events,
    coalesce(sum(use.events) filter (where not use.is_priced), 0)::bigint as unpriced_events,
    periods.fee_usd,
    case when bool_or(use.is_priced) is not false then coalesce(sum(use.list_cost_usd), 0) end
        as list_cost_usd
from periods
left join use
    on periods.plan_place = use.plan_place
    and use.day between periods.period_start and periods.period_end
group by periods.plan_place, periods.plan, period_start, period_end, seats, fee_usd
