-- Restoring a checkpoint replaces the calls after it (turn_id is its time) with their sum, which
-- is a total over those that the archive still has. Cline's sum includes the sums that it erases.
with restores as (
    select
        match_on,
        message_id as total_id,
        min(try(epoch_ms(turn_id::bigint))) as checkpoint_ts,
        min(ts) as restored_ts
    from messages
    where kind = 'erased'
    group by match_on, message_id
),

erased as (
    select message_id, arg_min(total_id, restored_ts) as part_of
    from messages
    inner join restores using (match_on)
    where ts > checkpoint_ts and ts < restored_ts
        and (kind is distinct from 'erased' or provider = 'cline')
    group by message_id
),

-- Cline CLI repeats a converted task folder as a 'lump', and a session's calls as a 'summary'.
-- Only the calls of a task folder have a match_on.
sums as (
    select session_id, message_id, kind from messages where kind in ('lump', 'summary')
),

itemized as (
    select session_id, bool_or(match_on is not null) as has_folder
    from raw_messages
    where provider = 'cline' and role = 'call' and coalesce(kind, '') not in ('summary', 'addendum')
        and (match_on is not null or not is_subagent)
        and session_id in (select session_id from sums)
    group by session_id
),

repeated as (
    select message_id from sums inner join itemized using (session_id)
    where kind = 'summary' or has_folder
),

-- A task that does not go by an id of the agent's is a copy, if another began at the same instant.
copies as (
    select session_id as match_on
    from (
        select *, regexp_full_match(session_id, '\d+|\w{8}(-\w{4}){3}-\w{12}') as has_id
        from sessions
    )
    qualify not has_id
    and row_number() over (partition by started_at order by has_id desc, session_id) > 1
),

-- An 'addendum' has no id of its call, but the same counts at the same moment.
reasoning as (
    select messages.message_id, max(addenda.reasoning_tokens) as tokens
    from messages
    inner join (from raw_messages where provider = 'cline' and kind = 'addendum') as addenda
        on messages.session_id = addenda.session_id
        and messages.output_tokens = coalesce(addenda.output_tokens, 0)
        and messages.cache_read_tokens = coalesce(addenda.cache_read_tokens, 0)
        and abs(epoch(messages.ts - addenda.ts)) < 5
    where messages.kind is null
    group by messages.message_id
)

select
    messages.* replace (output_tokens + coalesce(reasoning.tokens, 0) as output_tokens),
    message_id as call_id,
    erased.part_of
from messages
left join reasoning using (message_id)
left join erased using (message_id)
anti join repeated using (message_id)
anti join copies using (match_on)
where kind is distinct from 'addendum'
