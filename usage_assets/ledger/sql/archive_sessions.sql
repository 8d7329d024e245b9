insert into raw_sessions by name
select distinct
    provider,
    session_id,
    ts,
    parent_session_id,
    coalesce(is_subagent, false) as is_subagent,
    cwd,
    repository,
    person,
    machine,
    record_key,
    $load as load_id
from staged
anti join raw_sessions using (record_key, ts)
where role = 'session'
