select day, project, count(*) as calls, sum(cost_usd) as cost_usd
from {{ ref('stg_subagent_calls') }}
group by day, project
