select distinct vendor, unnest(range(starts_at::date, ends_at, interval 1 day))::date as day
from {{ ref('kept_imports') }}
where report = 'cost'
