-- Hermes can hand a turn to Codex. It then adds the turn's last call to a total, with the cached
-- tokens inside the input. Where Codex's own log has that call, it is taken out again.
with totals as (
    select *, input_tokens + output_tokens + cache_read_tokens as size
    from (
{totals}
    )
),

codex_calls as (
    select coalesce(machine, '') as host, *
    from raw_messages
    where provider = 'codex' and role = 'call' and kind != 'otel' and session_id in (
        select session_id from raw_messages where role = 'prompt' and kind = 'hermes'
    )
),

-- Hermes keeps no id of the call, but stores a turn's replies as soon as it ends.
handed_over as (
    select distinct on (calls.session_id, calls.match_key)
        replies.request_id as call_id,
        replies.ts,
        calls.input_tokens as input,
        calls.output_tokens as output,
        calls.cache_read_tokens as cached
    from (
        select coalesce(machine, '') as host, *
        from raw_messages
        where provider = 'hermes' and kind = 'reply'
    ) as replies
    asof inner join codex_calls as calls using (host, ts)
    where replies.ts < calls.ts + interval 10 minute
    order by calls.session_id, calls.match_key, replies.ts, replies.request_id desc
),

so_far as (
    select
        call_id,
        ts,
        sum(input) over before as input,
        sum(output) over before as output,
        sum(cached) over before as cached
    from handed_over
    window before as (partition by call_id order by ts)
),

readings as (
    select
        *,
        bool_or(kind is not distinct from 'all_codex') over onward as is_all_codex,
        -- Before 0.19 a total had no time of its own.
        if(size = max(size) over (partition by call_id), 'infinity', ts) as until
    from totals
    window onward as (partition by call_id order by size desc)
),

rests as (
    select
        readings.*,
        so_far.ts is not null or is_all_codex as is_changed,
        greatest(0, cache_read_tokens - coalesce(cached, 0)) as cached_rest,
        greatest(0, input_tokens - coalesce(input, 0) - if(is_all_codex, cached_rest, 0))
            as input_rest,
        greatest(0, output_tokens - coalesce(output, 0)) as output_rest
    from readings
    asof left join so_far on readings.call_id = so_far.call_id and until >= so_far.ts
)

select
    * exclude (size, is_all_codex, until, is_changed, cached_rest, input_rest, output_rest)
    replace (
        (min(input_rest) over onward)::bigint as input_tokens,
        (min(output_rest) over onward)::bigint as output_tokens,
        (min(cached_rest) over onward)::bigint as cache_read_tokens,
        if(bool_or(is_changed) over onward, null, reported_cost_usd) as reported_cost_usd,
        if(is_all_codex, 'partial', caveat) as caveat
    )
from rests
window onward as (partition by call_id order by size desc)
