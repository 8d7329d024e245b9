-- The records as the steps see them, under the name raw_messages, which hides the archive's table.
select
    * exclude (role, source_root, source_path, repository, load_id, loaded_at, labelled_at),
    -- Ten times what the largest context holds, and a thousand times that for a sum.
    if(
        greatest(
            *columns(getvariable('tokens')), reasoning_tokens, tool_tokens,
            web_searches * 1e4, reported_cost_usd::double * 1e4
        ) > if(grain = 'call', 1e8, 1e11),
        'impossible',
        role
    ) as role,
    source_root = 'team' as is_pushed
from message_records
