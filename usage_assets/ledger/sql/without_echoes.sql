-- Rules, and beside them the exported calls, less every record that another has first-hand.
from (
    from (
{judged}
    )
    union all by name
    select *, message_id as call_id from records where kind = 'otel'
)
anti join (from echoes where holds and match_key in (select match_key from chunk_keys))
    using (match_key, message_id)
