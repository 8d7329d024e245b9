select 1
where
    (select sum(cost_usd) from {{ ref('subagent_mart') }})
    > (select sum(cost_usd) from {{ ref('daily_mart') }})
