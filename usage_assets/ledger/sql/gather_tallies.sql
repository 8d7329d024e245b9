-- The running totals of `runs`, and their sessions' calls. A run is a session and its forks, whose
-- totals go on from their parent's. A reading is the totals of all models at one instant.
create or replace temp table totals as
select distinct on (match_key, message_id)
    provider, match_key, message_id, request_id as reading, session_id, ts, model,
    try(epoch_ms(turn_id::bigint)) as started_at,
    input_tokens + output_tokens + cache_read_tokens + cache_create_tokens as tokens,
    [
        input_tokens, output_tokens, cache_read_tokens, cache_create_tokens,
        cache_create_1h_tokens, web_searches
    ] as counters
from raw_messages
where kind = 'tally' and match_key in (select match_key from runs)
    and record_key not in (select record_key from impossible_calls)
order by match_key, message_id, ts, is_copy, session_id;

-- From the archive, not the events: the total includes calls that were refused or made void.
create or replace temp table logged as
with records as materialized (
    from raw_messages
    where role = 'call' and grain = 'call'
        and provider in (select provider from totals)
        and session_id in (select session_id from totals)
),

exports as materialized (
    select match_key, of_record_key, output_tokens
    from echoes
    where holds and of_match_key in (select match_key from records)
),

calls as (
    select
        session_id,
        raw.match_key,
        model,
        min(ts) as ts,
        bool_or(is_copy) as is_copy,
        bool_or(not is_subagent and thread_kind is null and kind is null) as is_main,
        bool_or(not is_subagent and thread_kind = 'compaction') as is_compaction,
        coalesce(input_tokens, 0) as input,
        coalesce(max(greatest(raw.output_tokens, exports.output_tokens)), 0) as output,
        coalesce(cache_read_tokens, 0) as cache_read,
        coalesce(cache_create_tokens, 0) as cache_create,
        coalesce(max(cache_create_1h_tokens), 0) as cache_create_1h,
        coalesce(max(web_searches), 0) as searches
    from records as raw
    left join exports on raw.record_key = exports.of_record_key
    where raw.match_key not in (select match_key from exports)
    group by
        session_id, raw.match_key, kind, if(is_subagent, null, request_id), model,
        input, cache_read, cache_create
    -- A side question's thread repeats its parent's calls.
    qualify is_main or not bool_or(is_main) over (
        partition by session_id, raw.match_key, kind, input, cache_read, cache_create
    )
)

select
    session_id, match_key, model, ts, is_copy, is_main, is_compaction,
    input + output + cache_read + cache_create as tokens,
    [input, output, cache_read, cache_create, cache_create_1h, searches] as counters
from calls;

-- A reading is dated by the line before it, and other threads' calls may end later than that. So it
-- covers its session's calls until the main thread's next, or a compaction that opens a resume.
create or replace temp table readings as
with readings as (
    select
        match_key, reading, session_id,
        min(ts) as ts, min(started_at) as started_at, sum(tokens) as tokens
    from totals
    group by match_key, reading, session_id
),

main as (select session_id, ts from logged where is_main)

select
    readings.*,
    row_number() over (
        partition by readings.match_key, readings.session_id order by readings.ts, readings.tokens
    ) as position,
    earlier.ts as last_call_ts,
    least(later.ts, compaction.ts, 'infinity') as covers_until
from readings
asof left join main as earlier
    on readings.session_id = earlier.session_id and readings.ts >= earlier.ts
asof left join main as later on readings.session_id = later.session_id and readings.ts < later.ts
asof left join (from logged where is_compaction) as compaction
    on readings.session_id = compaction.session_id
    and readings.ts + interval 10 minute < compaction.ts;
