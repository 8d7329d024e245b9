-- One response in several agents' logs counts under one of them: the vendor's own agent, or else
-- the last by name, which puts pi and OpenCode before the agents that took over their logs.
insert into echoes by name
with responses as not materialized (
    select provider, match_key, message_id, coalesce(response_id, message_id) as id, output_tokens
    from nearby
    where role = 'call' and grain = 'call'
),

shared as (
    select hash(id) as digest
    from responses
    -- Most rows are Claude Code's, and a shared id needs one that is not.
    where digest in (select hash(id) from responses where provider != 'claude')
    group by digest
    having min(provider) != max(provider)
),

repeats as (
    select distinct provider, match_key, message_id
    from responses
    -- Local servers number their responses, and ids that a reader made up have separators.
    where hash(id) in (from shared) and regexp_full_match(id, '[\w-]{20,}')
    qualify provider != arg_max(provider, (provider in ('claude', 'codex', 'gemini'), provider))
        filter (output_tokens > 0) over (partition by id)
)

select *, true as holds, getvariable('load') as load_id
from repeats
anti join echoes using (provider, match_key, message_id)
