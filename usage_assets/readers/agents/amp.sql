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
)

select *, message_id as call_id
from messages
anti join repeated using (message_id)
