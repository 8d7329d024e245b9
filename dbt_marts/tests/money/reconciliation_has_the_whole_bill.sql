with both_sides as (
    select vendor, day, billed_usd from {{ ref('reconciliation_mart') }}
    union all
    select vendor, ts::date, -amount_usd from {{ ref('current_bill') }} where is_agents is not false
)

select vendor, day
from both_sides
group by vendor, day
having sum(billed_usd) != 0
