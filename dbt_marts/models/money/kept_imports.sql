select imports.*
from {{ source('money', 'bill_imports') }} as imports
anti join {{ source('money', 'bill_withdrawals') }} using (imported_at)
