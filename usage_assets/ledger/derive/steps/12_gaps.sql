-- Sets each of `totals` against its `parts`: one row for each counter of each line of each reading.
--
-- A total with a total_id has a line for each model, and request_id names a reading. Such readings
-- are statements that the agent made once. Any other total is one figure that it overwrites.
create or replace temp view lines as
select
    * replace (provider || ':' || coalesce(total_id, call_id) as total_id),
    totals.total_id is not null as is_final,
    if(is_final, coalesce(model, ''), '') as line,
    case
        when is_final then coalesce(request_id, '')
        when tokens > 0 then tokens::varchar
        else '0:' || coalesce(reported_cost_usd, 0)
    end as reading
from totals;

create or replace temp table gaps as
with stated as (
    select
        total_id, reading, line, is_final, min(ts) as ts, max(tokens) as tokens,
        max(columns(getvariable('counters')))
    from lines
    group by all
),

-- A part belongs to the first reading that is not older than it, or else to the last.
readings as materialized (
    select
        total_id,
        reading,
        is_final,
        row_number() over in_order as position,
        if(lead(reading) over in_order is null, '9999-01-01', max(min(ts)) over in_order) as until
    from stated
    group by total_id, reading, is_final
    window in_order as (
        partition by total_id
        order by if(is_final, min(ts), null), sum(tokens), sum(reported_cost_usd), reading
    )
),

known as (
    select
        covering.total_id, position, if(is_final, named.line, '') as line,
        sum(columns(getvariable('counters')))
    from (select * replace (provider || ':' || total_id as total_id) from parts) as parts
    asof inner join (
        select total_id, is_final, until, min(position) as position from readings group by all
    ) as covering on parts.total_id = covering.total_id and parts.ts <= until
    -- The line is null for a model that the total never names, as a gateway may answer.
    left join (select distinct total_id, line from lines) as named
        on parts.total_id = named.total_id and parts.model = named.line
    group by all
),

entries as (
    select total_id, position, line, counter, sum(stated) as stated, sum(known) as known
    from (
        from (from stated inner join readings using (total_id, reading, is_final))
        unpivot (stated for counter in (columns(getvariable('counters'))))
        union all by name
        from known unpivot (known for counter in (columns(getvariable('counters'))))
    )
    group by all
),

balances as (
    select
        *,
        stated - coalesce(sum(known) over this_line, 0) as gap,
        coalesce(sum(known) filter (line is null) over all_lines, 0) as strays
    from entries
    window
        this_line as (partition by total_id, line, counter order by position),
        all_lines as (partition by total_id, counter order by position)
    qualify stated is not null
)

select
    *,
    -- Parts under another name go against the largest gaps.
    greatest(0, least(gap, sum(greatest(gap, 0)) over largest_first - strays)) as missing
from balances
inner join readings using (total_id, position)
window largest_first as (partition by total_id, position, counter order by gap desc, line);
