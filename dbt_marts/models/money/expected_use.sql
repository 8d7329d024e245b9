with use as (
    select
        * exclude (vendor),
        lower(coalesce(vendor, '')) as seller,
        case
            when provider = 'cursor' then 'cursor'
            when provider = 'copilot' or seller like '%copilot%' then 'github'
            -- A gateway or a cloud puts a prefix or a suffix on a name, and sends its own bill.
            when seller in ('', 'anthropic')
                and regexp_full_match(lower(model), '(anthropic/)?claude-[^@:/]+') then 'anthropic'
            when seller in ('', 'openai', 'openai-native', 'openai-codex')
                and regexp_full_match(lower(model), '(openai/)?(gpt-|o\d|codex-|chatgpt-)[^@:/]*')
                and model not ilike '%gpt-oss%' then 'openai'
        end as biller
    from {{ ref('rated_use') }}
)

select
    use.biller as vendor,
    use.utc_day as day,
    use.model,
    use.plan,
    -- What a plan covers is expected to cost nothing, whatever its price.
    use.is_priced or use.plan is not null as is_priced,
    use.events,
    use.doubtful_events,
    -- Only Anthropic's bill tells the two kinds of cache write apart.
    if(use.biller = 'anthropic', use.cache_create_1h_tokens, 0) as long_writes,
    [
        use.input_tokens, use.output_tokens, use.cache_read_tokens,
        use.cache_create_tokens - long_writes, long_writes
    ] as tokens,
    use.list_rates,
    if(use.plan is null, use.list_cost_usd * use.times, 0)::decimal(28, 12) as ledger_usd,
    if(use.plan is null, use.search_cost_usd::decimal(28, 12) * use.times, 0)::decimal(28, 12)
        as search_usd
from use
inner join {{ source('money', 'bill_scopes') }} as scopes on use.biller = scopes.vendor
where
    (scopes.accounts = [] or list_contains(scopes.accounts, lower(use.account)))
    -- An API bill has nothing of a plan. Cursor and GitHub list included use, at no charge.
    and (use.plan is null or use.biller in ('cursor', 'github'))
