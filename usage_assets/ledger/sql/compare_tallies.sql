-- What each reading adds to its session's total, beyond the opening and the logged calls.
delete from tallies where match_key in (select match_key from runs);

insert into tallies by name
with explained as (
    select openings.match_key, openings.session_id, 1 as position, model, counters
    from openings
    inner join totals on openings.match_key = totals.match_key and openings.base = totals.reading
    union all
    select openings.match_key, logged.session_id, covering.position, model, counters
    from logged
    inner join openings on logged.session_id = openings.session_id and logged.ts > openings.since
    asof inner join (
        select match_key, session_id, covers_until, min(position) as position
        from readings
        group by all
    ) as covering
        on openings.match_key = covering.match_key and logged.session_id = covering.session_id
        and logged.ts < covering.covers_until
),

-- One row for each counter. A model that the totals never name, as a gateway may answer, is null.
entries as (
    select
        match_key, session_id, position, model, counter,
        any_value(message_id) as message_id, sum(stated) as stated, sum(known) as known
    from (
        select
            match_key, readings.session_id, position, model, message_id,
            generate_subscripts(counters, 1) as counter, unnest(counters) as stated, 0 as known
        from totals
        inner join readings using (match_key, reading)
        union all
        select
            match_key, session_id, position, named.model, null,
            generate_subscripts(counters, 1), 0, unnest(counters)
        from explained
        left join (select distinct match_key, model from totals) as named using (match_key, model)
    )
    group by match_key, session_id, position, model, counter
),

balances as (
    select
        *,
        stated - sum(known) over this_model as gap,
        coalesce(sum(known) filter (model is null) over all_models, 0) as strays
    from entries
    window
        this_model as (partition by match_key, session_id, model, counter order by position),
        all_models as (partition by match_key, session_id, counter order by position)
    qualify message_id is not null
),

-- Calls under another name go against the largest gaps.
placed as (
    select
        *,
        sum(greatest(gap, 0)) over (
            partition by match_key, session_id, position, counter order by gap desc, model
        ) as gaps_so_far,
        greatest(0, least(gap, gaps_so_far - strays)) as missing
    from balances
),

-- What has been counted stays counted, so each reading adds only what passes the earlier ones.
steps as (
    select
        match_key, message_id, counter,
        greatest(0, stated - coalesce(max(stated) over earlier, 0)) as stated,
        greatest(0, missing - coalesce(max(missing) over earlier, 0)) as missing,
        greatest(0, -gap) - greatest(0, -last(gap) over earlier) as excess
    from placed
    window earlier as (
        partition by match_key, session_id, model, counter
        order by position rows between unbounded preceding and 1 preceding
    )
)

select
    provider,
    match_key,
    message_id,
    session_id,
    ts,
    sum(stated) filter (counter <= 4) as stated_tokens,
    sum(excess) filter (counter <= 4) as excess_tokens,
    sum(missing) filter (counter = 1) as input_tokens,
    sum(missing) filter (counter = 2) as output_tokens,
    sum(missing) filter (counter = 3) as cache_read_tokens,
    sum(missing) filter (counter = 4) as cache_create_tokens,
    sum(missing) filter (counter = 5) as cache_create_1h_tokens,
    sum(missing) filter (counter = 6) as web_searches,
    getvariable('load') as load_id
from steps
inner join totals using (match_key, message_id)
group by provider, match_key, message_id, session_id, ts;
