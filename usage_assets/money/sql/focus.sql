-- One FOCUS row for each posting. A plan is a plain purchase: the use that it covers is billed at 0.
select
    charged_usd::decimal(38, 12) as "BilledCost",
    account as "BillingAccountId",
    account as "BillingAccountName",
    'USD' as "BillingCurrency",
    timezone($zone, month + interval 1 month) as "BillingPeriodEnd",
    timezone($zone, month::timestamp) as "BillingPeriodStart",
    case kind when 'seat' then 'Purchase' when 'true_up' then 'Adjustment' else 'Usage' end
        as "ChargeCategory",
    if(cause is null, null, 'Correction') as "ChargeClass",
    case kind
        when 'seat' then 'Seat of ' || plan
        when 'overage' then 'Use beyond ' || plan
        when 'true_up' then 'True-up to the bill of ' || issuer
        else 'Tokens of ' || item || coalesce(' under ' || plan, '')
    end as "ChargeDescription",
    if(kind = 'seat', 'Recurring', 'Usage-Based') as "ChargeFrequency",
    timezone($zone, day + if(kind = 'use', interval 1 day, interval 1 month)) as "ChargePeriodEnd",
    timezone($zone, day::timestamp) as "ChargePeriodStart",
    if(kind = 'use', tokens, null)::decimal(28, 1) as "ConsumedQuantity",
    if(kind = 'use', 'Tokens', null) as "ConsumedUnit",
    (contract_cost_usd + fee_usd)::decimal(38, 12) as "ContractedCost",
    charged_usd::decimal(38, 12) as "EffectiveCost",
    issuer as "HostProviderName",
    null::varchar as "InvoiceId",
    issuer as "InvoiceIssuerName",
    (list_cost_usd + fee_usd)::decimal(38, 12) as "ListCost",
    case kind when 'use' then tokens * 0.000001 when 'seat' then seats else sign(fee_usd) end
        ::decimal(28, 6) as "PricingQuantity",
    if(kind = 'use', '1000000 Tokens', 'Count') as "PricingUnit",
    -- FOCUS 1.2 needs this pair, which later versions replace with the host and the service provider.
    issuer as "ProviderName",
    maker as "PublisherName",
    'AI and Machine Learning' as "ServiceCategory",
    provider as "ServiceName",
    issuer as "ServiceProviderName",
    'Generative AI' as "ServiceSubcategory",
    team as "x_Team",
    person as "x_Person",
    cost_centre as "x_CostCentre",
    if(kind = 'use', item, null) as "x_Model",
    plan as "x_Plan",
    cause as "x_CorrectionCause",
    is_closed as "x_IsClosed",
    events as "x_Events",
    unpriced_events as "x_UnpricedEvents",
    {kind.column} as "x_{kind.title}Tokens",
    -- No row here is the vendor's own, even where their sum is.
    'usage-assets' as "x_EstimatedBy",
    kind as "x_ChargeKind",
    is_estimate as "x_IsEstimate"
from (
    select
        *,
        {all_tokens} as tokens,
        seat_cost_usd + overage_usd + true_up_usd as fee_usd,
        lower(if(kind = 'use', item, provider)) as name,
        case
            when provider = 'cursor' then 'Cursor'
            when provider = 'copilot' then 'GitHub'
            when name like '%claude%' then 'Anthropic'
            when regexp_matches(name, 'gpt-\d|codex|^o\d') then 'OpenAI'
            when name like '%gemini%' then 'Google'
            else provider
        end as maker,
        coalesce($sellers::json ->> seller, nullif(nullif(seller, 'unknown'), 'google'), maker) as issuer
    from postings
)
order by month, cause nulls first, day, team, person, provider, item, cost_centre, plan, times, kind, seller
