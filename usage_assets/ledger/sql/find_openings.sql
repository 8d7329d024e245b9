-- What each session's total began with, and after which instant its calls add to that.
-- Of the preferred candidates, the one that leaves the least unexplained is taken.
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
    -- The parent's calls are counted and its total is unknown, so only later growth can be judged.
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
        abs(
            firsts.tokens - base_tokens
            - coalesce(sum(logged.tokens) filter (logged.ts > since and logged.ts < covers_until), 0)
        ) as gap
    from candidates
    inner join firsts using (match_key, session_id)
    left join logged using (session_id)
    where since is not null
    group by
        candidates.match_key, candidates.session_id, base, since, base_tokens, preference,
        firsts.tokens
)

select distinct on (match_key, session_id) match_key, session_id, base, since
from gaps
order by match_key, session_id, preference, gap, since, base;
