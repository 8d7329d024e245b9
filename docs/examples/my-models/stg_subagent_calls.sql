{{ config(materialized='view') }}

select day, project, cost_usd
from {{ source('ledger', 'usage_events') }}
where is_subagent
