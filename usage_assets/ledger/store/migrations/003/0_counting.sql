-- Counting keeps nothing between loads. These were its working state.
drop table echoes;
drop table tallies;
drop table withdrawn_keys;

-- An agent's own totals of a session against its logged calls, in tokens. Derived.
create table agreements (
    provider varchar not null,
    match_key ubigint not null,
    ts timestamp not null,
    stated bigint not null,
    unlogged bigint not null,
    excess bigint not null
);

-- The rules are kept with what else a reader declares, and the chain now takes a total's parts.
update ledger_state
set value = (
    select json_group_object(rules.key, json_object('calls', regexp_replace(
        rules.value ->> '$', '(?s)^-- A total sums calls.*?with judged as \((.*)\),\s+parts as \(.*', '\1'
    )))
    from json_each(ledger_state.value) as rules
)
where key = 'rules';

delete from ledger_state where key = 'counting';

update ledger_state set key = 'bytes_since_call' where key = 'barren_bytes';

-- Two rules went by the order of loads. What that order said is written into the records.
create temp table first_models as
select record_key, ts, first_model, first_vendor
from (
    select
        *,
        first_value(model ignore nulls) over sightings as first_model,
        first_value(vendor ignore nulls) over sightings as first_vendor
    from raw_messages
    where grain = 'session' and kind is distinct from 'tally'
    window sightings as (
        partition by provider, person, message_id, ts, input_tokens, output_tokens
        order by load_id, record_key
    )
)
where model != first_model;

create temp table last_replies as
select totals.record_key, totals.ts, max(replies.ts) as reply_ts
from raw_messages as totals
inner join (
    select session_id, load_id, ts, min(load_id) over (partition by session_id) as first_load_id
    from raw_messages
    where provider = 'droid' and kind = 'reply'
) as replies
    on totals.session_id = replies.session_id
    and replies.load_id <= greatest(totals.load_id, first_load_id)
where totals.provider = 'droid' and totals.role = 'call'
    and coalesce(totals.kind, '') not in ('dated_total', 'reply')
group by all;

-- Keys are now the same on every route. See archive/sql/identity.sql.
create temp macro key_in_format_3(id) as
('0x' || if(regexp_full_match(id, 'id[-:][0-9a-f]{16,24}'), id[4:19], left(sha256(id), 16)))::ubigint;

-- A central install gave Goose's ids a suffix as it archived them. Now counting does.
create temp macro as_pushed(id, provider, machine) as
if(provider = 'goose' and machine is not null, regexp_replace(id, '~[0-9a-f]{8}$', ''), id);

create table keyed_messages (
    provider varchar not null, account varchar not null, role varchar not null,
    message_id varchar not null, session_id varchar not null, ts timestamp not null,
    request_id varchar, turn_id varchar, kind varchar, match_on varchar, origin_session_id varchar,
    is_subagent boolean not null, is_copy boolean not null,
    cwd varchar, git_branch varchar, tools varchar[],
    model varchar, vendor varchar, speed varchar, region varchar,
    grain varchar not null, stop_reason varchar,
    input_tokens bigint, output_tokens bigint, cache_read_tokens bigint, cache_create_tokens bigint,
    cache_create_1h_tokens bigint, reasoning_tokens bigint, tool_tokens bigint,
    context_tokens bigint, web_searches bigint,
    input_includes_cache boolean not null, output_excludes_reasoning boolean not null,
    reported_cost_usd decimal(28, 12), caveat varchar, person varchar, machine varchar,
    record_key ubigint not null, match_key ubigint not null,
    source_root varchar not null, source_path varchar not null,
    load_id integer not null, loaded_at timestamp not null,
    revision integer, response_id varchar, repository varchar,
    thread_id varchar, thread_kind varchar, subagent_type varchar,
    session_key ubigint not null, response_key ubigint, request_key ubigint,
    -- When its account was last corrected, if ever.
    labelled_at timestamp,
    -- 'central' if it came by an import of a central install's ledger, or 'ledger' if of any other.
    imported_from varchar
);

insert into keyed_messages by name
select
    * replace (key_in_format_3(coalesce(match_on, message_id)) as match_key),
    key_in_format_3(session_id) as session_key,
    if(
        coalesce(response_id, message_id) != coalesce(match_on, message_id)
        and regexp_full_match(coalesce(response_id, message_id), '[\w-]{20,}'),
        key_in_format_3(coalesce(response_id, message_id)),
        null
    ) as response_key,
    if(length(request_id) >= 20, key_in_format_3(request_id), null) as request_key
from (
    select
        * replace (
            as_pushed(message_id, provider, machine) as message_id,
            as_pushed(request_id, provider, machine) as request_id,
            as_pushed(match_on, provider, machine) as match_on,
            as_pushed(session_id, provider, machine) as session_id
        )
    from raw_messages
);

update keyed_messages
set model = first_model, vendor = first_vendor
from first_models
where keyed_messages.record_key = first_models.record_key and keyed_messages.ts = first_models.ts;

update keyed_messages
set turn_id = epoch_ms(reply_ts)
from last_replies
where keyed_messages.record_key = last_replies.record_key and keyed_messages.ts = last_replies.ts;

-- In place, since stampers have added columns of their own.
update usage_events
set match_key = new_key
from (
    select
        match_key,
        min(key_in_format_3(as_pushed(coalesce(match_on, message_id), provider, machine))) as new_key
    from raw_messages
    group by match_key
) as keys
where usage_events.match_key = keys.match_key;

create table keyed_sessions (
    provider varchar not null, session_id varchar not null, ts timestamp not null,
    parent_session_id varchar, is_subagent boolean not null, cwd varchar,
    person varchar, machine varchar, record_key ubigint not null, load_id integer not null,
    repository varchar, session_key ubigint not null, imported_from varchar
);

insert into keyed_sessions by name
select *, key_in_format_3(session_id) as session_key
from (
    select
        * replace (
            as_pushed(session_id, provider, machine) as session_id,
            as_pushed(parent_session_id, provider, machine) as parent_session_id
        )
    from raw_sessions
);

drop table raw_messages;
drop table raw_sessions;
alter table keyed_messages rename to raw_messages;
alter table keyed_sessions rename to raw_sessions;

-- A prompt that was both pushed and imported has two spellings and one key.
create or replace view session_prompts as
select provider, session_id, arg_max(prompts, coalesce(revision, 0)) as prompts
from (
    select
        provider, session_id, revision, count(distinct match_key) filter (not is_copy) as prompts
    from raw_messages
    where role = 'prompt' and not is_subagent
    group by provider, session_id, revision
)
group by provider, session_id
having arg_max(prompts, coalesce(revision, 0)) > 0;
