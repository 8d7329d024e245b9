-- A request that only warms a connection is exported like a call, and is not billed.
update raw_messages
set role = 'warm_up'
where role = 'call' and kind = 'otel' and output_tokens = 0
    and list_contains(getvariable('declared').warm_ups, provider);

-- Pairs each logged call with its export by telemetry: by request id where both have one, else the
-- nth call of a session that has a certain prompt with the nth export that has it.
create or replace temp table pairs as
with records as materialized (
    select
        raw.provider, record_key, message_id, request_id, request_key, kind, ts, output_tokens,
        kind is not distinct from 'otel' as is_export,
        -- An agent may export a subagent's calls under its parent.
        coalesce(root.ancestor_id, origin_session_id, raw.session_id) as session_id,
        (input_tokens + cache_create_tokens, cache_read_tokens) as prompt
    from call_records() as raw
    left join (from all_lineage where is_root) as root
        on raw.provider = root.provider
        and coalesce(origin_session_id, raw.session_id) = root.session_id
    where grain = 'call'
),

by_id as materialized (
    select export.record_key, logged.record_key as of_record_key
    from (from records where not is_export) as logged
    inner join (from records where is_export) as export using (provider, request_id)
    where logged.request_key is not null
        or (logged.session_id, logged.prompt) = (export.session_id, export.prompt)
),

-- A call may have been logged before its output was known.
unpaired as (
    select
        provider, session_id, prompt, kind, message_id, is_export, list(record_key) as record_keys,
        min(ts) as ts, max(output_tokens) as output, bool_or(request_id is not null) as has_id
    from records
    group by all
    having not bool_or(record_key in (select unnest([record_key, of_record_key]) from by_id))
),

compared as (
    select
        *,
        list_has_all(
            list(output) filter (is_export) over alike,
            list(output) filter (not is_export) over alike
        ) as are_outputs_final
    from unpaired
    window alike as (partition by provider, session_id, prompt)
),

numbered as materialized (
    select
        * replace (if(are_outputs_final, output, 0) as output),
        row_number() over (
            partition by provider, session_id, prompt, kind, if(are_outputs_final, output, 0)
            order by ts, message_id
        ) as nth
    from compared
)

from by_id
union all
select exported.record_key, unnest(logged.record_keys)
from (from numbered where not is_export) as logged
inner join (from numbered where is_export) as export
    using (provider, session_id, prompt, output, nth),
    unnest(export.record_keys) as exported (record_key)
where not (logged.has_id and export.has_id);

insert into duplicates from pairs;

-- The export has the call's final output, and may know its tier and its user. A record of
-- another kind is a step of the request, with counters of its own.
update raw_messages as raw
set
    output_tokens = greatest(raw.output_tokens, if(kind is null, export.output_tokens, null)),
    stop_reason = coalesce(stop_reason, 'exported'),
    speed = coalesce(raw.speed, if(kind is null or stop_reason is null, export.speed, null)),
    person = coalesce(raw.person, export.person)
from (
    select
        of_record_key, max(output_tokens) as output_tokens, min(speed) as speed,
        min(person) as person
    from raw_messages
    inner join pairs using (record_key)
    group by of_record_key
) as export
where raw.record_key = of_record_key;

update raw_messages set role = 'paired' where record_key in (select record_key from pairs);

-- No reader's rules see an export. One that no log has is a call.
insert into counted by name
select columns(getvariable('counted'))
from (select *, message_id as call_id from call_records() where kind = 'otel');
