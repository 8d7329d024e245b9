-- An agent that runs another logs what that one reports: its last call, or the sum of the turn or
-- the session. It keeps no id of the call, so the time and the counters must agree.
insert into echoes by name
with records as not materialized (
    select
        *,
        -- In a team, two people's counters can agree by chance.
        coalesce(person, '') as owner,
        coalesce(cache_read_tokens, 0) + coalesce(cache_create_tokens, 0) as cached,
        coalesce(input_tokens, 0) + if(input_includes_cache, 0, cached) as prompt,
        coalesce(output_tokens, 0)
        + if(output_excludes_reasoning, coalesce(reasoning_tokens, 0), 0) as output
    from nearby
),

reports as materialized (
    select
        provider, match_key, message_id, owner, ts, prompt, cached, output,
        driven_agent(provider, vendor) as agent
    from records
    where role = 'call' and agent != provider
),

-- A call has several records, all with one prompt size.
steps as (
    select
        provider as agent, owner, session_id, role, prompt, cached,
        min(ts) as ts, max(output) as output
    from records
    where provider in (select agent from reports) and grain = 'call' and not is_subagent
        and thread_kind is null and (role = 'prompt' or prompt > 0)
    group by provider, owner, session_id, role, prompt, cached, if(role = 'prompt', message_id, '')
),

turns as (
    select
        *,
        count(*) filter (role = 'prompt')
            over (partition by agent, owner, session_id order by ts) as turn
    from steps
),

sums as (
    select
        agent,
        owner,
        ts,
        min(ts) over this_turn as turn_ts,
        unnest([prompt, sum(prompt) over this_turn, sum(prompt) over this_session]) as prompt,
        unnest([cached, sum(cached) over this_turn, sum(cached) over this_session]) as cached,
        unnest([output, sum(output) over this_turn, sum(output) over this_session]) as output
    from turns
    window
        this_turn as (partition by agent, owner, session_id, turn order by ts),
        this_session as (partition by agent, owner, session_id order by ts)
),

-- Some drivers leave the cache out, and Claude Code may have logged only part of the output.
agreeing as (
    select reports.*, sums.turn_ts, sums.ts as call_ts
    from reports
    inner join sums using (agent, owner, prompt)
    where prompt > 0 and (sums.cached > 0 or sums.output = reports.output)
    union all
    select reports.*, sums.turn_ts, sums.ts
    from reports
    inner join sums using (agent, owner, output)
    where output > 0 and reports.prompt - reports.cached = sums.prompt - sums.cached
)

select distinct provider, match_key, message_id, true as holds, getvariable('load') as load_id
from agreeing
anti join echoes using (provider, match_key, message_id)
where ts between turn_ts - interval 10 minute and call_ts + interval 10 minute
