-- The other tables that the steps work on.
create or replace temp table raw_sessions as
select * exclude (load_id, imported_from) from session_records;

-- The calls, with their kinds of token disjoint and never null.
create or replace temp macro call_records() as table
select
    * replace (
        greatest(0, input_tokens - if(input_includes_cache, cache_read_tokens + cache_create_tokens, 0))
        + coalesce(tool_tokens, 0) as input_tokens,
        output_tokens + if(output_excludes_reasoning, coalesce(reasoning_tokens, 0), 0) as output_tokens
    )
from (
    select * replace (
        coalesce({kind.column}, 0) as {kind.column},
    )
    from raw_messages
    where role = 'call'
);

-- The records that count, each with the name of its call. `part_of` and `total_id` are for totals.
create or replace temp table counted (
    provider varchar, call_id varchar not null, part_of varchar, total_id varchar,
    record_key ubigint, match_key ubigint, session_key ubigint,
    session_id varchar, request_id varchar, ts timestamp, is_subagent boolean, is_copy boolean,
    account varchar, person varchar, machine varchar, cwd varchar, git_branch varchar,
    thread_id varchar, thread_kind varchar, subagent_type varchar, tools varchar[],
    model varchar, vendor varchar, speed varchar, region varchar, grain varchar,
    stop_reason varchar, caveat varchar,
    {kind.column} bigint,
    cache_create_1h_tokens bigint, web_searches bigint, context_tokens bigint,
    reported_cost_usd decimal(28, 12),
    tokens bigint as {all_tokens}
);

-- A pattern for its columns, of which a reader's rules may leave some out.
set variable counted = (
    select '^(' || string_agg(name, '|') || ')$'
    from pragma_table_info('counted')
    where name != 'tokens'
);

-- Second-hand records, each with one that has its call first-hand.
create or replace temp table duplicates (record_key ubigint, of_record_key ubigint);
