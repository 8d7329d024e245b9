with imports as (
    select * from {{ ref('kept_imports') }}
),

lines as (
    select
        imports.vendor,
        imports.account,
        imports.report,
        imports.format,
        imports.is_rounded_to_cents,
        imports.list_rates[lines.model] as list_rates,
        lines.*
    from {{ source('money', 'bill_lines') }} as lines
    inner join imports using (imported_at)
)

select
    lines.*,
    -- Null where the bill does not name what the limit goes by.
    case
        when scopes.keys = [] and scopes.workspaces = [] then true
        when list_has_any(scopes.keys, lines.keys) then true
        when list_has_any(scopes.workspaces, lines.workspaces) then true
        when scopes.keys != [] and lines.keys = [] then null
        when scopes.workspaces != [] and lines.workspaces = [] then null
        else scopes.vendor is null
    end as is_agents
from lines
anti join imports as later
    on lines.vendor = later.vendor and lines.account = later.account and lines.report = later.report
    and lines.imported_at < later.imported_at
    and lines.ts >= later.starts_at and lines.ts < later.ends_at
left join {{ source('money', 'bill_scopes') }} as scopes on lines.vendor = scopes.vendor
