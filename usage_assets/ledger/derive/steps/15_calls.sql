-- One row for each call. Its largest record has the final counters, and its original record says
-- whose it is. They are the table `calls`, which is made in pages if there are very many.
with chosen as (
    select
        provider,
        call_id,
        min(ts) as first_ts,
        min(git_branch) as git_branch,
        min(thread_id) as thread_id,
        min(thread_kind) as thread_kind,
        min(subagent_type) as subagent_type,
        list_sort(list_distinct(flatten(list(tools) filter (tools is not null)))) as tools_called,
        min(match_key) != max(match_key) and min(session_key) != max(session_key) as is_unlinked,
        arg_max(
            counted.rowid,
            (
                tokens,
                coalesce(reported_cost_usd, 0),
                stop_reason is not null,
                caveat is null,
                model is not null,
                ts,
                -- A push shortens some models' names.
                machine is null,
                record_key
            )
        ) as largest_row,
        arg_min(
            counted.rowid,
            (
                is_copy,
                counted.is_subagent,
                all_sessions.started_at,
                ts,
                session_id,
                -- Pushes keep labels up to date, and imports do not.
                machine is null,
                -- A second home often begins as a copy of the usual one.
                machine is null and account not in getvariable('declared').named_accounts,
                account = 'default',
                account,
                counted.person,
                machine,
                record_key
            )
        ) as original_row
    from counted
    left join all_sessions using (provider, session_id)
    where (tokens > 0 or reported_cost_usd > 0) and ($pages = 1 or hash(call_id) % $pages = $page)
    group by provider, call_id
    having not bool_or(record_key in (select record_key from duplicates))
)

select
    chosen.provider || ':' || chosen.call_id as event_id,
    chosen.provider,
    original.account,
    coalesce(root.ancestor_id, original.session_id) as session_id,
    coalesce(root_session.project, own_session.project, directories.project, 'unknown') as project,
    -- A push or telemetry may leave out the branch that another record has.
    coalesce(original.git_branch, chosen.git_branch) as git_branch,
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
    columns(getvariable('tokens')),
    least(coalesce(largest.cache_create_1h_tokens, 0), largest.cache_create_tokens)
        as cache_create_1h_tokens,
    coalesce(largest.web_searches, 0) as web_searches,
    -- A sum over several calls says nothing about the size of any one, so it gets base rates.
    coalesce(
        largest.context_tokens, if(largest.grain = 'call', largest.tokens - largest.output_tokens, 0)
    ) as prompt_tokens,
    largest.reported_cost_usd,
    largest.caveat,
    -- Telemetry may name nobody.
    coalesce(aliases.value, original.person, own_session.person) as person,
    original.machine,
    largest.match_key,
    original.record_key,
    chosen.is_unlinked
from counted as largest
inner join chosen on largest.rowid = chosen.largest_row
inner join (
    select rowid, account, session_id, cwd, git_branch, is_subagent, person, machine, record_key
    from counted
) as original on chosen.original_row = original.rowid
left join all_sessions as own_session
    on chosen.provider = own_session.provider and original.session_id = own_session.session_id
left join (from all_lineage where is_root) as root
    on chosen.provider = root.provider and original.session_id = root.session_id
left join all_sessions as root_session
    on chosen.provider = root_session.provider and root.ancestor_id = root_session.session_id
left join directories on original.cwd = directories.cwd
left join (select unnest(map_entries(getvariable('aliases')), recursive := true)) as aliases
    on coalesce(original.person, own_session.person) = aliases.key
