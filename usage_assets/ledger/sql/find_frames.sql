-- The queries that each provider's rules must be set in, innermost first. Most need none.
with needs as (
    select
        provider,
        match_key,
        case
            when kind = 'tally' then 'with_tallies'
            when kind = 'otel' then 'without_echoes'
            when grain = 'session' then 'with_growth'
            else 'with_daily_totals'
        end as frame
    from raw_messages
    where kind = 'otel' or grain in ('session', 'day')
    union all
    select provider, match_key, 'without_echoes' from echoes
)

select provider, list(distinct frame order by frame)
from needs
where match_key in (select match_key from memory.stale_keys)
group by provider
