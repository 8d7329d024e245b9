-- Telemetry covers subagents too, so an assistant line counts only where there is none: neither
-- earlier in its file (it is then an 'echo') nor with the same counts in its session.
with repeated as (
    select message_id
    from messages
    where kind = 'echo'
    union
    select reply.message_id
    from messages as reply
    inner join messages as telemetry using (session_id, match_on)
    where reply.kind = 'reply' and telemetry.kind = 'telemetry'
)

select *, message_id as call_id
from messages
anti join repeated using (message_id)
