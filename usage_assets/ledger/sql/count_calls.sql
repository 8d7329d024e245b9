-- One row for each call of one provider and chunk. The reader's own rules are spliced in.
create or replace temp table calls as
with exports as (
    select
        of_record_key as record_key,
        output_tokens as exported_output,
        speed as exported_speed,
        person as exported_person
    from echoes
    where holds and of_match_key in (select match_key from chunk_keys)
),

records as materialized (
    -- From here on the four token counters are disjoint and never null.
    select
        raw_messages.* exclude (source_root, source_path, loaded_at, response_id, repository)
        replace (
            coalesce(tool_tokens, 0) + greatest(
                0,
                coalesce(input_tokens, 0) - if(
                    input_includes_cache,
                    coalesce(cache_read_tokens, 0) + coalesce(cache_create_tokens, 0),
                    0
                )
            ) as input_tokens,
            -- A call's export has its final output, and may know its tier and its user.
            coalesce(greatest(output_tokens, exported_output), 0)
            + if(output_excludes_reasoning, coalesce(reasoning_tokens, 0), 0) as output_tokens,
            coalesce(cache_read_tokens, 0) as cache_read_tokens,
            coalesce(cache_create_tokens, 0) as cache_create_tokens,
            coalesce(stop_reason, if(exported_output is null, null, 'exported')) as stop_reason,
            coalesce(speed, exported_speed) as speed,
            coalesce(person, exported_person) as person
        )
    from raw_messages
    left join exports using (record_key)
    -- By row id, so that the wide columns are read only where the narrow one has a match.
    where role = 'call' and provider = $provider and raw_messages.rowid in (
        select rowid from raw_messages where match_key in (select match_key from chunk_keys)
    ) and record_key not in (select record_key from impossible_calls)
),

messages as not materialized (
    select *
    from records
    anti join (from records where revision > 0) as revised
        on records.message_id = revised.message_id
        and coalesce(records.revision, 0) < revised.revision
    where coalesce(kind, '') not in ('otel', 'tally')
),

billable as materialized (
    select
        row_number() over () as row_id,
        *,
        input_tokens + output_tokens + cache_read_tokens + cache_create_tokens as tokens
    from (
{rules}
    )
    where tokens > 0 or reported_cost_usd > 0
),

-- The largest record has the final counters; the original record has the attribution.
chosen as (
    select
        call_id,
        min(ts) as first_ts,
        min(billable.thread_id) as thread_id,
        min(thread_kind) as thread_kind,
        min(subagent_type) as subagent_type,
        list_sort(list_distinct(flatten(list(tools) filter (tools is not null)))) as tools_called,
        arg_max(
            row_id,
            (
                tokens,
                coalesce(reported_cost_usd, 0),
                stop_reason is not null,
                caveat is null,
                model is not null,
                ts,
                record_key
            )
        ) as largest_row,
        arg_min(
            row_id,
            (
                is_copy,
                billable.is_subagent,
                sessions.started_at,
                ts,
                session_id,
                account = 'default',
                account,
                person,
                machine,
                record_key
            )
        ) as original_row
    from billable
    left join sessions using (session_id)
    group by call_id
)

select
    $provider || ':' || coalesce(chosen.call_id, error('a call_id is null')) as event_id,
    $provider as provider,
    original.account,
    coalesce(root.ancestor_id, original.session_id) as session_id,
    coalesce(root_session.project, own_session.project, directories.project, 'unknown') as project,
    original.git_branch,
    original.is_subagent or coalesce(own_session.is_subagent, false) as in_subagent,
    -- A compaction reads its thread's context. Other side calls have their own.
    concat_ws(
        ':',
        coalesce(chosen.thread_id, original.session_id),
        nullif(chosen.thread_kind, 'compaction')
    ) as thread_id,
    coalesce(chosen.thread_kind, if(in_subagent, 'subagent', 'main')) as thread_kind,
    chosen.subagent_type,
    chosen.tools_called,
    chosen.first_ts as ts,
    coalesce(nullif(largest.model, ''), 'unknown') as model,
    coalesce(largest.vendor, '') as vendor,
    coalesce(nullif(lower(largest.speed), ''), 'standard') as speed,
    largest.region,
    largest.grain,
    largest.input_tokens,
    largest.output_tokens,
    largest.cache_read_tokens,
    largest.cache_create_tokens,
    least(coalesce(largest.cache_create_1h_tokens, 0), largest.cache_create_tokens)
        as cache_create_1h_tokens,
    coalesce(largest.web_searches, 0) as web_searches,
    -- A sum over several calls says nothing about the size of any one, so it gets base rates.
    coalesce(
        largest.context_tokens, if(largest.grain = 'call', largest.tokens - largest.output_tokens, 0)
    ) as prompt_tokens,
    largest.reported_cost_usd,
    largest.caveat,
    original.person,
    original.machine,
    largest.match_key
from billable as largest
inner join chosen on largest.row_id = chosen.largest_row
inner join billable as original on chosen.original_row = original.row_id
left join sessions as own_session on original.session_id = own_session.session_id
left join (select * from lineage where is_root) as root on original.session_id = root.session_id
left join sessions as root_session on root.ancestor_id = root_session.session_id
left join directories on original.cwd = directories.cwd
