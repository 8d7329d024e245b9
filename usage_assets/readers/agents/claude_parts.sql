-- What Claude Code's own totals include. A run is a session and its forks, whose totals go on from
-- their parent's. A reading is the totals of all models at one instant.
with lines as materialized (
    select distinct on (match_key, message_id)
        * rename (request_id as reading),
        match_on || ':' || session_id as total_id,
        input_tokens + output_tokens + cache_read_tokens + cache_create_tokens as tokens
    from messages
    where kind = 'tally'
    order by match_key, message_id, ts, is_copy, session_id
),

-- Not only those that count: the totals include calls that were refused.
logged as materialized (
    select
        session_id, match_key, model, input_tokens, cache_read_tokens, cache_create_tokens,
        min(ts) as ts,
        max(columns('^(output_tokens|cache_create_1h_tokens|web_searches)$')),
        input_tokens + cache_read_tokens + cache_create_tokens + max(output_tokens) as tokens,
        bool_or(is_copy) as is_copy,
        -- A gateway does not know which thread made a call.
        bool_and(stop_reason is not distinct from 'proxied') as is_proxied,
        bool_or(
            not is_subagent and thread_kind is null and kind is null
            and stop_reason is distinct from 'proxied'
        ) as is_main,
        bool_or(not is_subagent and thread_kind = 'compaction') as is_compaction
    from call_records()
    where provider = 'claude' and grain = 'call' and session_id in (select session_id from lines)
    group by
        session_id, match_key, kind, if(is_subagent, null, request_id), model,
        input_tokens, cache_read_tokens, cache_create_tokens
    -- A side question's thread repeats its parent's calls, and a gateway repeats any.
    qualify rank() over (
        partition by session_id, match_key, kind, input_tokens, cache_read_tokens, cache_create_tokens
        order by is_main desc, is_proxied
    ) = 1
),

main as (select session_id, ts from logged where is_main),

-- A reading is dated by the line before it, and other threads' calls may end later than that. So it
-- covers its session's calls until the main thread's next, or a compaction that opens a resume.
readings as materialized (
    select
        dated.*,
        earlier.ts as last_call_ts,
        least(later.ts, compaction.ts, '9999-01-01') as covers_until
    from (
        select
            match_key, total_id, reading, session_id, min(ts) as ts, sum(tokens) as tokens,
            min(try(epoch_ms(turn_id::bigint))) as started_at
        from lines
        group by all
    ) as dated
    asof left join main as earlier
        on dated.session_id = earlier.session_id and dated.ts >= earlier.ts
    asof left join main as later on dated.session_id = later.session_id and dated.ts < later.ts
    asof left join (from logged where is_compaction) as compaction
        on dated.session_id = compaction.session_id
        and dated.ts + interval 10 minute < compaction.ts
),

firsts as materialized (
    select distinct on (total_id) * from readings order by total_id, ts, tokens
),

-- What a session's total may have begun with, and after which instant its calls add to that.
candidates as (
    -- A fork has a copy of the last call that its parent's reading covers.
    select
        own.total_id, other.reading as base, other.ts as since, other.tokens as base_tokens,
        if((own.session_id, other.last_call_ts) in (select session_id, ts from logged), 1, 3)
            as preference
    from firsts as own
    inner join readings as other using (match_key)
    where other.session_id != own.session_id and other.ts <= own.ts and other.tokens < own.tokens
    union all
    -- The parent's calls are counted and its total is unknown, so only later growth can be judged.
    select total_id, reading, covers_until - interval 1 microsecond, tokens, 2
    from firsts
    where session_id in (
        select copy.session_id
        from raw_messages as raw
        inner join (from logged where is_copy) as copy using (match_key)
        where raw.provider = 'claude' and raw.session_id != copy.session_id and not raw.is_copy
    )
    union all
    -- From nothing: with the session, or when an older session was resumed.
    select total_id, null, unnest(['1900-01-01'::timestamp, started_at]), 0, 3 from firsts
),

-- Of the preferred candidates, the one that leaves the least unexplained.
openings as materialized (
    select total_id, match_key, session_id, base, since
    from candidates
    inner join (select * exclude (ts) rename (tokens as stated) from firsts) using (total_id)
    left join (select session_id, ts, tokens from logged) using (session_id)
    where since is not null
    group by total_id, match_key, session_id, base, since, base_tokens, preference, stated
    qualify row_number() over (
        partition by total_id
        order by
            preference,
            abs(
                stated - base_tokens
                - coalesce(sum(tokens) filter (ts > since and ts < covers_until), 0)
            ),
            since,
            base
    ) = 1
)

select
    'claude' as provider, total_id, model, ts,
    columns('^(input|output|cache_read|cache_create|cache_create_1h)_tokens$|^web_searches$')
from (
    select lines.* replace (openings.total_id as total_id, '1900-01-01'::timestamp as ts)
    from openings
    inner join lines on openings.match_key = lines.match_key and base = reading
    union all by name
    -- A call takes the time of the first reading that covers it.
    select openings.total_id, logged.* replace (covering.ts as ts)
    from logged
    inner join openings on logged.session_id = openings.session_id and logged.ts > since
    asof inner join (
        select total_id, covers_until, min(ts) as ts from readings group by all
    ) as covering on openings.total_id = covering.total_id and logged.ts < covers_until
)
