-- Every split of the cost of the priced `calls`. Each hands out each call's whole cost, and
-- whatever is left over from a rounded share goes to one named part, so all sum exactly.
with priced as (
    select *, cost_usd - {token_costs} as rest_usd, if(web_searches > 0, 0, rest_usd) as odd_usd
    from calls
    where cost_usd is not null
),

parts as (
    select
        unnest(
            [
                ('token_type', '{kind.name}', {kind.cost_column} + if('{kind.name}' = 'output', odd_usd, 0)),
                ('token_type', 'web_search', if(web_searches > 0, rest_usd, 0)),
                ('token_type', 'reported', if(rest_usd is null, cost_usd, 0)),
                ('cache_rebuild', rebuild, rebuild_usd),
                ('cache_rebuild', 'none', cost_usd - rebuild_usd),
                (
                    'context_size',
                    case
                        when context_tokens is null then 'unknown'
                        when context_tokens < 50_000 then 'under_50k'
                        when context_tokens < 100_000 then '50k_to_100k'
                        when context_tokens < 200_000 then '100k_to_200k'
                        when context_tokens < 500_000 then '200k_to_500k'
                        else '500k_or_more'
                    end,
                    cost_usd
                ),
                (
                    'thread',
                    case
                        when grain = 'day' then 'daily_totals'
                        when thread_kind = 'subagent' then concat_ws(':', thread_kind, subagent_type)
                        else coalesce(thread_kind, if(is_subagent, 'subagent', 'main'))
                    end,
                    cost_usd
                ),
                -- A list of tools, whose cost is shared out afterwards.
                ('tool', coalesce(tools_called::json::varchar, '[]'), cost_usd),
                ('model', model, cost_usd),
                ('session', provider || ':' || session_id, cost_usd)
            ]::struct(split varchar, name varchar, usd decimal(30, 12))[],
            recursive := true
        )
    from priced
)

select split, name, sum(usd) as cost_usd, count(*) as events
from parts
where usd != 0
group by split, name
