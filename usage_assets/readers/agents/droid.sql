-- The total has no time of its own. It is dated by the last reply, or else by its first sighting.
select
    * replace (
        coalesce(
            max(ts) filter (kind = 'reply') over (partition by session_id),
            min(ts) over (partition by session_id, input_tokens, output_tokens)
        ) as ts
    ),
    message_id as call_id
from messages
qualify kind = 'total'
