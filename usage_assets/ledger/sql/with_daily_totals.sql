-- A reader's rules, and beside them the imported totals of days before the agent's first call.
-- A total's time is twelve hours before the end of its day.
with logged as (from messages where grain != 'day'),

first_calls as (
    select person, min(ts) as first_ts
    from raw_messages
    where provider = $provider and role = 'call' and grain != 'day'
        and (input_tokens > 0 or output_tokens > 0)
    group by person
),

totals as (
    select messages.*
    from messages
    left join first_calls on messages.person is not distinct from first_calls.person
    where grain = 'day' and coalesce(ts + interval 12 hour <= first_ts, true)
    -- A day that was split among agents by guess gives way to one that ccusage split.
    qualify revision = max(revision) over (partition by messages.person, match_key)
)

from (
    with messages as (from logged)

    from (
{judged}
    )
)
union all by name
-- Each person has totals of their own, but equal ones are one total that has come by two ways.
select
    *,
    concat_ws(
        ':',
        message_id,
        min(person) over (partition by message_id, input_tokens, output_tokens, cache_read_tokens)
    ) as call_id
from totals
