with both_sides as (
    select coalesce(corrects, month) as month, events, list_cost_usd
    from {{ ref('chargeback_mart') }}
    union all
    select strftime(date_trunc('month', day), '%Y-%m'), -count(*), -sum(cost_usd)
    from {{ source('ledger', 'usage_events') }}
    group by date_trunc('month', day)
)

select month
from both_sides
group by month
having sum(events) != 0 or sum(list_cost_usd) != 0
