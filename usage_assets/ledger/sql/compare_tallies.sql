-- Compare the running totals of the runs in `runs` with their sessions' calls. A run is a session
-- and its forks: a fork's total goes on from its parent's.
create or replace temp table totals as
select distinct on (match_key, message_id)
    provider, match_key, message_id, request_id as reading, session_id, ts, model,
    epoch_ms(try_cast(turn_id as bigint)) as started_at,
    input_tokens + output_tokens + cache_read_tokens + cache_create_tokens as tokens,
    [
        input_tokens, output_tokens, cache_read_tokens, cache_create_tokens,
        cache_create_1h_tokens, web_searches
    ] as counters
from raw_messages
where kind = 'tally' and match_key in (select match_key from runs)
order by match_key, message_id, ts, is_copy, session_id;

-- From the archive, not the events: the total includes calls that were refused or made void.
create or replace temp table logged as
with calls as (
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
    from raw_messages as raw
    left join (select of_record_key, output_tokens from echoes where holds) as exports
        on raw.record_key = exports.of_record_key
    where role = 'call' and grain = 'call'
        and provider in (select provider from totals)
        and session_id in (select session_id from totals)
        and (kind is distinct from 'otel' or raw.match_key not in (select match_key from echoes where holds))
    group by
        session_id, raw.match_key, kind, if(is_subagent, null, request_id), model,
        input, cache_read, cache_create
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
    select match_key, reading, session_id, min(ts) as ts, min(started_at) as started_at, sum(tokens) as tokens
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
asof left join main as earlier on readings.session_id = earlier.session_id and readings.ts >= earlier.ts
asof left join main as later on readings.session_id = later.session_id and readings.ts < later.ts
asof left join (from logged where is_compaction) as compaction
    on readings.session_id = compaction.session_id
    and readings.ts + interval 10 minute < compaction.ts;

-- What each session's total began with, and after which instant its calls add to that.
create or replace temp table openings as
with firsts as (from readings where position = 1),

candidates as (
    -- A fork has a copy of the last call that its parent's reading covers.
    select
        own.match_key, own.session_id, other.reading as base, other.ts as since,
        other.tokens as base_tokens,
        if(
            exists (
                from logged
                where logged.session_id = own.session_id and logged.ts = other.last_call_ts
            ),
            1,
            3
        ) as preference
    from firsts as own
    inner join readings as other using (match_key)
    where other.session_id != own.session_id and other.ts <= own.ts and other.tokens < own.tokens
    union all
    -- The parent's calls are counted and its total is not known, so only later growth can be judged.
    select match_key, session_id, reading, covers_until - interval 1 microsecond, tokens, 2
    from firsts
    where session_id in (
        select copy.session_id
        from raw_messages as raw
        inner join (from logged where is_copy) as copy using (match_key)
        where raw.session_id != copy.session_id and not raw.is_copy
    )
    union all
    -- From nothing: with the session, or when an older session was resumed.
    select match_key, session_id, null, unnest(['-infinity'::timestamp, started_at]), 0, 3
    from firsts
),

gaps as (
    select
        candidates.*,
        abs(firsts.tokens - base_tokens - coalesce(sum(logged.tokens) filter (logged.ts > since and logged.ts < covers_until), 0)) as gap
    from candidates
    inner join firsts using (match_key, session_id)
    left join logged using (session_id)
    where since is not null
    group by candidates.match_key, candidates.session_id, base, since, base_tokens, preference, firsts.tokens
)

select distinct on (match_key, session_id) match_key, session_id, base, since
from gaps
order by match_key, session_id, preference, gap, since, base;

delete from tallies where match_key in (select match_key from runs);

insert into tallies by name
with explained as (
    select openings.match_key, openings.session_id, 1 as position, model, counters
    from openings
    inner join totals on openings.match_key = totals.match_key and openings.base = totals.reading
    union all
    select openings.match_key, logged.session_id, covering.position, model, counters
    from logged
    inner join openings on logged.session_id = openings.session_id and logged.ts > openings.since
    asof inner join (
        select match_key, session_id, covers_until, min(position) as position from readings group by all
    ) as covering
        on openings.match_key = covering.match_key and logged.session_id = covering.session_id
        and logged.ts < covering.covers_until
),

-- One row for each counter. A model that the totals never name, as a gateway may answer, is null.
entries as (
    select match_key, session_id, position, model, counter, any_value(message_id) as message_id, sum(stated) as stated, sum(known) as known
    from (
        select match_key, readings.session_id, position, model, message_id, generate_subscripts(counters, 1) as counter, unnest(counters) as stated, 0 as known
        from totals
        inner join readings using (match_key, reading)
        union all
        select match_key, session_id, position, named.model, null, generate_subscripts(counters, 1), 0, unnest(counters)
        from explained
        left join (select distinct match_key, model from totals) as named using (match_key, model)
    )
    group by match_key, session_id, position, model, counter
),

balances as (
    select
        *,
        stated - sum(known) over (partition by match_key, session_id, model, counter order by position) as gap,
        coalesce(sum(known) filter (model is null) over (partition by match_key, session_id, counter order by position), 0) as strays
    from entries
    qualify message_id is not null
),

-- Calls under another name go against the largest gaps.
placed as (
    select
        *,
        sum(greatest(gap, 0)) over (partition by match_key, session_id, position, counter order by gap desc, model) as gaps_so_far,
        greatest(0, least(gap, gaps_so_far - strays)) as missing
    from balances
),

-- What has been counted stays counted, so each reading adds only what passes the earlier ones.
steps as (
    select
        match_key, message_id, counter,
        greatest(0, stated - coalesce(max(stated) over earlier, 0)) as stated,
        greatest(0, missing - coalesce(max(missing) over earlier, 0)) as missing,
        greatest(0, -gap) - greatest(0, -last(gap) over earlier) as excess
    from placed
    window earlier as (
        partition by match_key, session_id, model, counter
        order by position rows between unbounded preceding and 1 preceding
    )
)

select
    provider,
    match_key,
    message_id,
    session_id,
    ts,
    sum(stated) filter (counter <= 4) as stated_tokens,
    sum(excess) filter (counter <= 4) as excess_tokens,
    sum(missing) filter (counter = 1) as input_tokens,
    sum(missing) filter (counter = 2) as output_tokens,
    sum(missing) filter (counter = 3) as cache_read_tokens,
    sum(missing) filter (counter = 4) as cache_create_tokens,
    sum(missing) filter (counter = 5) as cache_create_1h_tokens,
    sum(missing) filter (counter = 6) as web_searches,
    getvariable('load') as load_id
from steps
inner join totals using (match_key, message_id)
group by provider, match_key, message_id, session_id, ts;
