-- The calls that this load found to be echoes, to have one, or to leave another remainder.
insert into memory.stale_keys
with keys as (
    select provider, unnest([match_key, of_match_key]) as match_key
    from echoes
    where load_id >= $load
    union
    select provider, match_key from tallies where load_id >= $load
)

select provider, match_key, min(rowid) as place
from raw_messages
semi join (from keys anti join memory.stale_keys using (provider, match_key)) using (provider, match_key)
group by provider, match_key
