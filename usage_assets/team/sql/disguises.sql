-- How text that could be a path or a private name is sent. Each depends on the value alone,
-- so that two machines that hold the same call send the same ids.
create or replace temp macro digest(text) as 'id-' || sha256(text)[:24];

create or replace temp macro is_path(text) as
regexp_matches(text, '(^|[:@ =])(~|\.{1,2})?/|\\');

create or replace temp macro sent_id(id) as if(is_path(id), digest(id), id);

create or replace temp macro sent_name(name) as
if(is_path(name) or name like 'arn:%', regexp_extract(name, '[^/\\]*$'), name);

-- What is left of an id without its random parts and the prefixes that agents give them.
create or replace temp macro chosen_part(id) as
regexp_replace(
    id, '(?i)[0-9a-z]*[0-9][0-9a-z]{15,}|[0-9a-f]{8}[0-9a-f-]*|^(session|ses|agent)', '', 'g'
);

-- A session with no id of its own goes by its file's name, which a person may have chosen.
create or replace temp macro sent_session(id) as
if(regexp_matches(chosen_part(id), '\pL{3}') or is_path(id), digest(id), id);

-- A call with no id of its own goes by one that begins with its session's.
create or replace temp macro rebased(id, session, renamed) as
if(
    session != renamed
    and (id = session or id[:length(session) + 1] in (session || '@', session || ':')),
    renamed || id[length(session) + 1:],
    id
);
