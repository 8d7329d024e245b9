{{ mart(unit=['provider', 'session_id']) }}

with events as (
    {{ stale_events() }}
),

prompts as (
    select provider, session_id, prompts
    from {{ source('ledger', 'session_prompts') }}
    {{ only_stale() }}
),

parts as (
    select
        provider,
        session_id,
        project,
        model,
        {{ measures() }},
        min(ts) as first_ts,
        max(ts) as last_ts,
        min(day) as first_day,
        max(day) as last_day
    from events
    group by provider, session_id, project, model
),

weighed as (
    select
        *,
        sum(events) over (partition by provider, session_id, model) as model_events
    from parts
),

ranked as (
    select
        *,
        row_number() over (
            partition by provider, session_id order by model_events desc, model
        ) as model_rank,
        row_number() over (
            partition by provider, session_id order by first_ts, project
        ) as project_rank
    from weighed
),

sessions as (
    select
        provider,
        session_id,
        max(case when project_rank = 1 then project end) as project,
        max(case when model_rank = 1 then model end) as primary_model,
        {{ summed_measures() }},
        min(first_ts) as first_ts,
        max(last_ts) as last_ts,
        min(first_day) as first_day,
        max(last_day) as last_day
    from ranked
    group by provider, session_id
)

select
    sessions.*,
    coalesce(prompts.prompts, 0) as prompts,
    coalesce(prompts.prompts, 0) = 1 as is_one_shot
from sessions
left join prompts
    on sessions.provider = prompts.provider and sessions.session_id = prompts.session_id
