-- How well an agent's statements agree with its logged calls, in tokens. No figure rests on it.
create or replace temp table agreed as
select
    provider, match_key, ts, sum(stated) as stated, sum(unlogged) as unlogged, sum(excess) as excess
from (
    select
        total_id, max(stated) as stated, max(missing) as unlogged,
        greatest(0, -arg_max(gap, position)) as excess
    from gaps
    where is_final and counter in getvariable('tokens')
    group by total_id, line, counter
)
inner join (
    select total_id, provider, min(match_key) as match_key, max(ts) as ts
    from lines
    where grain = 'session'
    group by all
) using (total_id)
group by total_id, provider, match_key, ts
