-- An imported day is a total too. Its parts are all that is counted of its agent, person and day.
create or replace temp table totals as
with days as (
    select
        *,
        list_sum([*columns(getvariable('tokens'))]) as tokens,
        min(person) over (
            partition by provider, message_id, input_tokens, output_tokens, cache_read_tokens
        ) as first_person
    from call_records()
    where grain = 'day'
),

-- Each person has totals of their own, but equal ones are one total that has come by two routes.
held as (
    select *, min(first_person) over (partition by provider, match_key, person) as holder from days
)

select
    *,
    concat_ws(':', message_id, holder) as call_id,
    concat_ws(':', match_on, holder) as total_id
from held
-- A day that was split among agents by guess gives way to one that the report had split.
qualify revision = max(revision) over (partition by provider, match_key, holder);

create or replace temp table parts as
select
    days.provider, days.total_id,
    arg_max(counted.model, counted.tokens) as model,
    min(counted.ts) as ts,
    arg_max_null(columns(getvariable('counters')), counted.tokens)
from counted
inner join (
    select distinct provider, total_id, other_session_key, first_ts, last_ts
    from totals
    inner join nearby_sessions(raw_messages) using (record_key)
) as days on counted.provider = days.provider and counted.session_key = other_session_key
where counted.ts between first_ts and last_ts
group by days.provider, days.total_id, call_id;
