with recorded as (
    select strftime(month, '%Y-%m') as month, arg_max(charged_usd, recorded_at) as charged_usd
    from {{ source('money', 'closings') }}
    group by all
    having arg_max(action, recorded_at) = 'closed'
)

select recorded.month
from recorded
left join {{ ref('chargeback_mart') }} as mart on recorded.month = mart.month
group by recorded.month, recorded.charged_usd
having coalesce(sum(mart.charged_usd), 0) != recorded.charged_usd
