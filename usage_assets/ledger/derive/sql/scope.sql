-- The sessions to derive again: those with news, and all that are linked to them however remotely.
-- No record outside them can change how one inside counts.
create or replace temp table scope as
with recursive news as (
    select session_key from raw_messages where load_id >= $since_load
    union all
    select session_key from raw_sessions where load_id >= $since_load
    union all
    from affected
),

linked (session_key) as (
    from news
    union
    (
        with own_keys as materialized (
            select unnest([match_key, response_key, request_key]) as key
            from raw_messages
            semi join linked using (session_key)
            -- In the first load, every session has news.
            where $since_load > 1
        )

        select session_key from raw_messages semi join own_keys on key = match_key
        union all
        select session_key from raw_messages semi join own_keys on key = response_key
        union all
        select session_key from raw_messages semi join own_keys on key = request_key
        union all
        select unnest([session_key, other_session_key])
        from ties
        where session_key in (from linked) or other_session_key in (from linked)
    )
)

select session_key, 0::bigint as shard from linked
