-- A total that was read without its transcript's time is dated by the last reply that had been
-- read by then, or else by its first sighting.
with replies as (
    select session_id, load_id, ts, min(load_id) over (partition by session_id) as first_load_id
    from messages
    where kind = 'reply'
)

select
    * replace (
        if(
            kind = 'dated_total',
            ts,
            coalesce(
                (
                    select max(replies.ts)
                    from replies
                    where replies.session_id = messages.session_id
                        and replies.load_id <= greatest(messages.load_id, first_load_id)
                ),
                ts
            )
        ) as ts
    ),
    message_id as call_id
from messages
where kind != 'reply'
