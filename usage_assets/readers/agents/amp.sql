-- A ledger event has no cache counts, so it counts only where no message has the same call.
with replies as (
    select * from messages where kind = 'message'
),

charges as (
    select * from messages where kind = 'ledger'
),

repeated as (
    select charges.message_id
    from charges
    inner join replies on charges.request_id = replies.message_id
    union
    select charges.message_id
    from charges
    inner join replies using (session_id, input_tokens, output_tokens)
    where charges.request_id is null
    union
    -- The sum of a subagent that has a thread of its own.
    select message_id from messages where origin_session_id in (select session_id from sessions)
    union
    -- What is older than a fork counts under the thread that it was copied from.
    select replies.message_id
    from replies
    inner join sessions as fork on replies.match_on = fork.session_id
    where fork.parent_session_id is not null and not fork.is_subagent and ts < fork.started_at
)

select *, message_id as call_id
from messages
anti join repeated using (message_id)
