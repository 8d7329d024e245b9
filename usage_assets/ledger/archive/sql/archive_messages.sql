-- The arriving rows as raw_messages holds them.
select
    * exclude (parent_session_id, limits) replace (
        coalesce(role, 'call') as role,
        coalesce(grain, 'call') as grain,
        coalesce(is_subagent, false) as is_subagent,
        coalesce(is_copy, false) as is_copy,
        coalesce(input_includes_cache, false) as input_includes_cache,
        coalesce(output_excludes_reasoning, false) as output_excludes_reasoning,
        coalesce(repository, ($reused::json::map(varchar, varchar))[cwd]) as repository
    ),
    -- Records that share a key may be of one call, or decide how each other count.
    key_of(session_id) as session_key,
    key_of(coalesce(match_on, message_id)) as match_key,
    -- Null where match_key stands for it. Local servers number their responses, and ids that a
    -- reader made up have separators.
    case
        when coalesce(response_id, message_id) != coalesce(match_on, message_id)
            and regexp_full_match(coalesce(response_id, message_id), '[\w-]{20,}')
            then key_of(coalesce(response_id, message_id))
    end as response_key,
    case when length(request_id) >= 20 then key_of(request_id) end as request_key,
    $load as load_id,
    $now as loaded_at
from arriving
where coalesce(role, 'call') not in ('session', 'limits', 'void', 'unvoid')
