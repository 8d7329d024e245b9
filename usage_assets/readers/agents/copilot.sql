-- A session's calls are its database rows, or else its spans. Each is part of the total that the
-- next shutdown gives for its model. Totals leave compactions out; rows and spans have them.
with calls as (
    select
        *,
        regexp_replace(replace(lower(model), '.', '-'), '-\d{4}-?\d\d-?\d\d$', '') as plain_model
    from messages
    where kind != 'tools'
    window session as (partition by session_id)
    qualify case kind
        when 'span' then not bool_or(kind = 'row') over session
        when 'compaction' then coalesce(
            ts + interval 2 second < min(ts) filter (kind in ('row', 'span')) over session, true
        )
        else true
    end
),

included as (
    select part.message_id, arg_min(total.message_id, (total.ts, total.message_id)) as part_of
    from calls as part
    inner join calls as total using (session_id, plain_model)
    -- A row can be written just after the shutdown that counts it.
    where part.kind in ('row', 'span') and total.kind = 'total'
        and part.ts <= total.ts + interval 2 second
    group by part.message_id
)

select calls.* exclude (plain_model), message_id as call_id, included.part_of
from calls
left join included using (message_id)
