-- What an install with [spark] knows of the records and events that it does not hold. All derived.

-- The calls and prompts in the team's table: a row for each file, session and UTC day.
create table lake_outline (
    path varchar, session_key ubigint, session_id varchar, origin_session_id varchar,
    provider varchar, vendor varchar, grain varchar, turn_id varchar,
    person varchar, machine varchar, cwd varchar, first_ts timestamp, last_ts timestamp,
    records bigint, calls bigint, digest bigint, has_replaced boolean
);

-- Sessions that share a key, or of which one may tell of the other's calls.
create table lake_links (session_key ubigint, other_session_key ubigint);

create table lake_prompts (
    provider varchar, session_id varchar, prompts bigint, session_key ubigint, last_day date
);

-- The files that the last count read ('team') and left ('keys' and 'events').
create table lake_files (kind varchar, path varchar, size bigint, row_count bigint);

-- The calls of each push, when they have stayed in the team's table.
create table lake_arrivals (push_id bigint, provider varchar, calls bigint, loaded_at timestamp);

-- Who and what has records, wherever they are kept.
create view record_counts as
select provider, person, machine, cwd, (role = 'call')::bigint as calls from raw_messages
union all
select provider, person, machine, cwd, calls from lake_outline;
