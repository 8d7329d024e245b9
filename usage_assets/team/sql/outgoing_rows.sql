-- Everything that this machine has read from its own logs, as it is sent.
with own as (
    select * from raw_messages where person is null
    union all by name
    select *, 'session' as role, session_id as message_id, 'default' as account
    from raw_sessions
    where person is null
),

renamed as (
    select session_id, sent_session(session_id) as sent_session_id
    from (select distinct session_id from own)
),

sent as (
    select
        $person as person,
        $machine as machine,
        role,
        ts::timestamptz as ts,
        provider,
        accounts.sent as account,
        sent_id(rebased(message_id, session_id, sent_session_id)) as message_id,
        sent_session_id as session_id,
        sent_id(rebased(request_id, session_id, sent_session_id)) as request_id,
        sent_id(turn_id) as turn_id,
        sent_id(kind) as kind,
        sent_id(rebased(match_on, session_id, sent_session_id)) as match_on,
        sent_session(parent_session_id) as parent_session_id,
        sent_session(origin_session_id) as origin_session_id,
        is_subagent,
        is_copy,
        projects.sent as project,
        if($send_branches, git_branch, null) as git_branch,
        sent_name(model) as model,
        sent_name(vendor) as vendor,
        speed,
        region,
        grain,
        stop_reason,
        input_tokens,
        output_tokens,
        cache_read_tokens,
        cache_create_tokens,
        cache_create_1h_tokens,
        reasoning_tokens,
        tool_tokens,
        context_tokens,
        web_searches,
        input_includes_cache,
        output_excludes_reasoning,
        reported_cost_usd,
        caveat
    from own
    inner join renamed using (session_id)
    inner join sent_accounts as accounts on own.account = accounts.own
    left join sent_projects as projects on own.cwd = projects.own
),

-- The key is made of what is sent and nothing else, so a reinstall arrives at the same one.
keyed as (
    select
        *,
        (
            md5_number_lower(to_json(struct_update(sent, git_branch := null, ts := epoch_us(ts))))
            >> 1
        )::bigint as record_key
    from sent
)

select distinct on (record_key) *, $push_id::bigint as push_id, $person_key as person_key
from keyed
anti join already_sent using (record_key)
order by ts, record_key, git_branch
