-- Pair each logged call with its OpenTelemetry export: by request id where both have one, else the
-- nth call of a session that has certain counters with the nth export that has them.
create or replace temp table pairs as
with parents as (
    select provider, session_id, min(parent_session_id) as parent_session_id
    from raw_sessions
    -- Gemini CLI exports a subagent's calls under its parent.
    where provider = 'gemini' and is_subagent
    group by provider, session_id
),

touched as (
    select distinct coalesce(origin_session_id, parent_session_id, session_id) as session_id
    from nearby
    left join parents using (provider, session_id)
    where load_id >= getvariable('since_load')
),

-- Whole sessions, or their calls would be numbered from the edge of the span.
records as (
    from raw_messages
    where rowid in (
        select place from nearby
        union
        select rowid
        from raw_messages
        where session_id in (
            from touched
            union
            select session_id from parents where parent_session_id in (from touched)
        )
    ) and record_key not in (select record_key from impossible_calls)
),

calls as materialized (
    select
        records.provider, match_key, message_id, record_key, request_id, ts, load_id, kind,
        output_tokens, speed, person,
        kind is not distinct from 'otel' as is_export,
        coalesce(origin_session_id, parent_session_id, records.session_id) as session_id,
        -- Claude Code may log a response before its output is known.
        hash(
            coalesce(input_tokens, 0),
            coalesce(cache_read_tokens, 0),
            if(records.provider = 'claude', cache_create_tokens, output_tokens)
        ) as counters
    from records
    left join parents using (provider, session_id)
    where role = 'call' and grain = 'call' and not starts_with(coalesce(kind, ''), 'iteration')
        and records.provider in (select provider from nearby where kind = 'otel')
),

by_id as materialized (
    select logged.record_key as of_record_key, logged.match_key as of_match_key, export.*
    from calls as logged
    inner join calls as export using (provider, request_id)
    where export.is_export and not logged.is_export
        and (length(request_id) >= 20 or logged.counters = export.counters)
        and (length(request_id) >= 20 or logged.session_id = export.session_id)
),

unpaired as (
    select
        *,
        min(ts) over (partition by provider, session_id, kind, message_id) as first_ts,
        max(load_id) over (partition by provider, session_id, counters) as latest_load_id
    from calls
    where record_key not in (select of_record_key from by_id)
        and (not is_export or message_id not in (select message_id from by_id))
),

numbered as materialized (
    select
        *,
        dense_rank() over (
            partition by provider, session_id, counters, kind order by first_ts, message_id
        ) as nth
    from unpaired
    where latest_load_id >= getvariable('since_load')
),

by_order as (
    select logged.record_key as of_record_key, logged.match_key as of_match_key, export.*
    from numbered as logged
    inner join numbered as export using (provider, session_id, counters, nth)
    where export.is_export and not logged.is_export
        and (logged.request_id is null or export.request_id is null)
)

select distinct on (of_record_key)
    provider, match_key, message_id, of_match_key, of_record_key, output_tokens, speed, person
from (from by_id union all by name from by_order)
order by of_record_key, person, record_key;

create or replace temp table new_pairs as
from pairs
except
select * exclude (holds, load_id)
from echoes
where holds and of_record_key in (select of_record_key from pairs);

update echoes
set holds = false, load_id = getvariable('load')
where holds and of_record_key in (select of_record_key from new_pairs);

insert into echoes by name
select *, true as holds, getvariable('load') as load_id from new_pairs;
