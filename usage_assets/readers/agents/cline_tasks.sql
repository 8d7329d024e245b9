-- Restoring a checkpoint replaces the calls after it (turn_id is its time) with their sum, which
-- is a total over those that the archive still has. Cline's sum includes the sums that it erases.
with restores as (
    select
        match_on,
        message_id as total_id,
        epoch_ms(min(turn_id::bigint)) as checkpoint_ts,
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
repeated as (
    select message_id
    from messages
    where
        (kind in ('lump', 'summary') and session_id || '/folder' in (select session_id from sessions))
        or (kind = 'summary' and session_id || '/messages' in (select session_id from sessions))
)

select messages.*, message_id as call_id, erased.part_of
from messages
left join erased using (message_id)
anti join repeated using (message_id)
