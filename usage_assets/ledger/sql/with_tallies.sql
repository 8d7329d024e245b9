-- Rules, and beside them what the agent's own totals hold that its calls do not.
from (
{judged}
)
union all by name
select
    records.* replace (
        tallies.input_tokens as input_tokens,
        tallies.output_tokens as output_tokens,
        tallies.cache_read_tokens as cache_read_tokens,
        tallies.cache_create_tokens as cache_create_tokens,
        tallies.cache_create_1h_tokens as cache_create_1h_tokens,
        tallies.web_searches as web_searches,
        'remainder' as caveat
    ),
    message_id as call_id
from tallies
inner join (from records where kind = 'tally') as records
    using (match_key, message_id, session_id, ts)
