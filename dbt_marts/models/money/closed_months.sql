select month, max(recorded_at) as recorded_at
from {{ source('money', 'closings') }}
group by month
having arg_max(action, recorded_at) = 'closed'
