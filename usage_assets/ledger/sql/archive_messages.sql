insert into raw_messages by name
with new_rows as (
    select min(staged.rowid) as first_row
    from staged
    anti join raw_messages using (record_key, ts)
    where coalesce(role, 'call') not in ('session', 'limits')
    group by record_key, ts
)

select
    * exclude (parent_session_id) replace (
        coalesce(role, 'call') as role,
        coalesce(grain, 'call') as grain,
        coalesce(is_subagent, false) as is_subagent,
        coalesce(is_copy, false) as is_copy,
        coalesce(input_includes_cache, false) as input_includes_cache,
        coalesce(output_excludes_reasoning, false) as output_excludes_reasoning
    ),
    md5_number_lower(provider || ':' || coalesce(match_on, message_id)) as match_key,
    $load as load_id,
    $now as loaded_at
from staged
where rowid in (select first_row from new_rows)
