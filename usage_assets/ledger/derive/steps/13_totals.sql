-- Counts each total for what its parts leave out. A reading adds what has gone missing since the
-- one before, on its own day and model.
create or replace temp type counter_name as enum (select unnest(getvariable('counters')));

insert into counted by name
-- What a statement lacked stays counted. A figure that is overwritten may have run ahead of its
-- parts, or fallen back, so it counts for no more than any later reading lacks.
with settled as (
    select *, if(is_final, missing, min(missing) over onward) as amount
    from gaps
    window onward as (partition by total_id, line, counter order by position desc)
),

by_reading as (
    from (
        select
            total_id, line, position, reading, is_final, counter, amount,
            sum(stated) filter (counter in getvariable('tokens')) over this_reading as stated_tokens
        from settled
        window this_reading as (partition by total_id, line, position)
    )
    pivot (max(amount) for counter in counter_name)
),

so_far as (
    select
        total_id, line, position, reading, is_final, stated_tokens,
        max(columns(getvariable('counters'))) over (partition by total_id, line order by position)
    from by_reading
),

-- Readings that add no token are one, which is dated by the first, unless they state only a cost.
steps as (
    select
        total_id, line, is_final,
        list_sum([*columns(getvariable('tokens'))]) as tokens,
        if(stated_tokens = 0 and not is_final, nullif(reported_cost_usd, 0), null) as bare_cost,
        arg_min(reading, position) as reading,
        min(position) as position,
        min(stated_tokens) as stated_tokens,
        max(columns(getvariable('counters')))
    from so_far
    group by all
),

summaries as (
    select
        provider || ':' || total_id as total_id,
        min(ts) as first_part_ts,
        bool_or(reported_cost_usd is null) as has_uncosted_part
    from parts
    group by all
),

growth as (
    select
        total_id, line, reading, position, first_part_ts,
        first_part_ts is not null as has_parts,
        tokens < stated_tokens and has_uncosted_part as is_cost_unknown,
        lag(coalesce(nullif(tokens, 0)::bigint::varchar, '$' || bare_cost)) over before as size_before,
        columns(getvariable('counters'))
        - coalesce(lag(columns(getvariable('counters'))) over before, 0) as "\0"
    from steps
    left join summaries using (total_id)
    -- A cost with no tokens left is rounding.
    where tokens > 0 or stated_tokens = 0
    window before as (partition by total_id, line order by position)
),

remainders as (
    select
        growth.* replace (
            if(is_cost_unknown or has_parts and reported_cost_usd = 0, null, reported_cost_usd)
                as reported_cost_usd
        ),
        records.* exclude (total_id, line, reading) replace (
            concat_ws(':', call_id, if(is_final, null, size_before)) as call_id,
            -- Unless it stands for side calls, what the first reading lacks came before the parts.
            case
                when position = 1 and not is_final and thread_kind is distinct from 'unlogged'
                    then least(ts, first_part_ts)
                else ts
            end as ts,
            first(model order by model is null, ts, model) over copies as model,
            first(vendor order by vendor is null, ts, model, vendor) over copies as vendor,
            coalesce(caveat, if(is_final or has_parts, 'remainder', null)) as caveat
        )
    from (select columns(lambda name: name not in getvariable('counters')) from lines) as records
    inner join growth using (total_id, line, reading)
    window copies as (partition by total_id, line, reading)
)

select columns(getvariable('counted')) from remainders
