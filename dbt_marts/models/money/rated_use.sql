with summed as (
    select
        events.day,
        events.ts::date as utc_day,
        events.person,
        events.provider,
        events.account,
        events.vendor,
        events.model,
        events.speed,
        centres.cost_centre,
        events.cost_usd is not null as is_priced,
        count(*) as events,
        sum(events.input_tokens)::bigint as input_tokens,
        sum(events.output_tokens)::bigint as output_tokens,
        sum(events.cache_read_tokens)::bigint as cache_read_tokens,
        sum(events.cache_create_tokens)::bigint as cache_create_tokens,
        sum(events.cache_create_1h_tokens)::bigint as cache_create_1h_tokens,
        sum(events.web_searches)::bigint as web_searches,
        count(events.caveat) as doubtful_events,
        coalesce(sum(events.cost_usd), 0)::decimal(28, 12) as list_cost_usd
    from {{ source('ledger', 'usage_events') }} as events
    left join {{ source('money', 'cost_centres') }} as centres on events.project = centres.project
    group by all
),

use as (
    select
        row_number() over () as use_id,
        summed.*,
        rates.list_rates,
        coalesce(summed.web_searches * rates.search_fee, 0) as search_cost_usd,
        replace(lower(summed.model), '.', '-') as logged_name,
        replace(lower(rates.priced_model), '.', '-') as priced_name
    from summed
    asof left join {{ ref('list_rates') }} as rates
        on summed.provider = rates.provider and summed.model = rates.model
        and summed.speed = rates.speed
        and summed.utc_day::timestamp >= rates.valid_from
),

terms as (
    select *, '' as person from {{ source('money', 'contracts') }}
    union all by name
    select * from {{ source('money', 'plan_seats') }}
),

-- Each row is matched twice, with its person's terms and with anybody's, so that the join is a hash.
matched as (
    select
        use.use_id,
        arg_min(terms.times, terms.place) as times,
        arg_min(terms.plan, (terms.person = '', terms.place)) as plan,
        arg_min(terms.place, (terms.person = '', terms.place))
            filter (where terms.plan is not null) as plan_place
    from (select *, unnest([person, '']) as holder from use) as use
    inner join terms on use.holder = terms.person
    where
        use.day between terms.first_day and terms.last_day
        and (terms.providers = [] or list_contains(terms.providers, use.provider))
        and (terms.account is null or terms.account = lower(use.account))
        and (use.logged_name glob terms.model_pattern or use.priced_name glob terms.model_pattern)
    group by use.use_id
)

select
    use.* exclude (use_id, web_searches, logged_name, priced_name),
    coalesce(matched.times, 1)::decimal(8, 6) as times,
    matched.plan,
    matched.plan_place
from use
left join matched using (use_id)
