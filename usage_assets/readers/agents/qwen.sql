-- Telemetry covers subagents too, so an assistant line counts only where there is none: neither
-- earlier in its file (it is then an 'echo') nor with the same counts in its session. A statistic
-- counts only where the chat has neither.
with repeated as (
    select message_id
    from messages
    where kind = 'echo'
    union
    select weaker.message_id
    from messages as weaker
    inner join messages as stronger using (session_id, match_on)
    where (weaker.kind, stronger.kind) in (
        ('reply', 'telemetry'), ('statistic', 'telemetry'), ('statistic', 'reply')
    )
),

-- Only the assistant line names the tools.
tool_calls as (
    select session_id, match_on, min(tools) as tools
    from messages
    group by session_id, match_on
)

select messages.* replace (tool_calls.tools as tools), message_id as call_id
from messages
inner join tool_calls using (session_id, match_on)
anti join repeated using (message_id)
