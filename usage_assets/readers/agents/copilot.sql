-- A session's calls are its database rows, or else its spans. Each is part of the total that the
-- next shutdown gives for its model. Totals leave compactions out; rows and spans have them.
with calls as (
    select
        *,
        regexp_replace(replace(lower(model), '.', '-'), '-\d{4}-?\d\d-?\d\d$', '') as plain_model
    from messages
    where kind != 'tools'
    window session as (partition by session_id)
    qualify case
        when kind = 'span' then not bool_or(kind = 'row') over session
        when kind in ('compaction', 'reply') then coalesce(
            ts + interval 2 second < min(ts) filter (kind in ('row', 'span')) over session, true
        )
        else true
    end
),

totals as (
    select session_id, plain_model, ts, message_id, max(output_tokens) as output
    from calls
    where kind = 'total'
    group by all
),

included as (
    select part.message_id, min(totals.message_id) as part_of
    from (from calls where kind in ('row', 'span')) as part
    asof join totals
        on part.session_id = totals.session_id and part.plain_model = totals.plain_model
        and part.ts <= totals.ts
    group by part.message_id
),

-- A reply logs only its output. A shutdown stands for the latest replies before it, as far as its
-- own output reaches: a crash writes none, and a rewind starts the counters again.
summed as (
    select replies.message_id
    from (
        select session_id, message_id, min(ts) as ts, max(output_tokens) as output
        from calls
        where kind = 'reply'
        group by all
    ) as replies
    asof join (select session_id, ts, sum(output) as output from totals group by all) as shutdowns
        on replies.session_id = shutdowns.session_id and replies.ts <= shutdowns.ts
    qualify shutdowns.output > sum(replies.output) over (
        partition by replies.session_id, shutdowns.ts order by replies.ts desc, replies.message_id
    ) - replies.output
),

-- Only the events name tools, just after the call that asked for them.
used as (
    select asked.message_id, flatten(list(named.tools)) as tools
    from (from messages where kind = 'tools') as named
    asof join (from calls where kind in ('row', 'span', 'reply')) as asked
        on named.session_id = asked.session_id and named.ts >= asked.ts
    group by asked.message_id
)

select
    calls.* exclude (plain_model) replace (used.tools as tools),
    message_id as call_id,
    included.part_of
from calls
left join used using (message_id)
left join included using (message_id)
anti join summed using (message_id)
