-- Some gateways give every response one id. Records of one call agree on the size of its prompt.
with sized as (
    select *, input_tokens + cache_read_tokens + cache_create_tokens as prompt_size
    from messages
    where prompt_size + output_tokens > 0 or reported_cost_usd > 0
)

select
    * exclude (prompt_size),
    concat_ws(
        ':',
        message_id,
        nullif(prompt_size, first(prompt_size) over (partition by message_id order by ts, record_key))
    ) as call_id
from sized
