-- A total is a sum that counts for what finer records, its parts, leave out. This sets the totals
-- apart, with the parts that name one. A reader's own query of `parts` then adds others.
create or replace temp table parts as
select distinct on (provider, call_id)
    provider, part_of as total_id, model, ts, columns(getvariable('counters'))
from counted
where part_of is not null
order by provider, call_id, tokens desc, reported_cost_usd desc nulls last, ts desc;

create or replace temp table totals as
from counted
where grain = 'session' or total_id is not null
    or (provider, call_id) in (select provider, total_id from parts);

delete from counted where (provider, call_id) in (select provider, call_id from totals);
