-- How text that could be a path or a private name is sent. Each depends on the value alone,
-- so that two machines that hold the same call send the same ids.
create or replace temp macro digest(text) as 'id-' || sha256(text)[:24];

create or replace temp macro is_path(text) as
regexp_matches(text, '(^|[:@ =])(~|\.{1,2})?/|\\');

-- Made only of numbers, random parts and the words that vendors and readers put before them.
create or replace temp macro is_plain(id) as
strlen(id) <= 256 and regexp_full_match(
    id,
    '(?i)(('
    || 'msg|req|resp|chatcmpl|cmpl|gen|prt|ses|session|agent|bdrk|vrtx|ledger|external|import|turn'
    || '|[0-9a-f]{4,}|([a-z]{0,2}[0-9]+)*[a-z]{0,2}'
    || '|[0-9a-z]*[0-9][0-9a-z]{15,}|[0-9a-z]{15,}[0-9][0-9a-z]*'
    || ')([-_:.@+=|]|$))*'
);

-- A digest keeps what the counting reads from an id's shape: a short one may be reused, and one
-- with separators was made up by a reader.
create or replace temp macro sent_id(id) as
case
    when is_plain(id) then id
    when is_path(id) then digest(id)
    else if(regexp_full_match(id, '[\w-]*'), 'id-', 'id:') || sha256(id)[:if(length(id) < 20, 16, 24)]
end;

create or replace temp macro sent_word(word) as
if(regexp_full_match(word, '[\w.-]{0,64}(:[a-z_]{1,64})?'), word, digest(word));

-- A model's or backend's name, without the folder, account or organization that it is kept in.
create or replace temp macro public_part(name) as
case
    when is_path(name) or regexp_matches(name, '(?i)^(arn:|(projects|accounts)/)')
        and name not like 'accounts/fireworks/%'
        then regexp_extract(name, '[^/\\]*$')
    else regexp_replace(name, '^(ft:[^:]*):.*', '\1')
end;

create or replace temp macro sent_name(name) as
if(
    strlen(name) > 256 or regexp_matches(name, '(?i)://[^/]*$|@[\w-]+\.[a-z]|\?\w+=')
    or regexp_matches(public_part(name), '(?i)arn:|\b[0-9]{12}\b'),
    digest(name),
    public_part(name)
);

-- What is left of an id without its random parts and the prefixes that agents give them.
create or replace temp macro chosen_part(id) as
regexp_replace(
    id, '(?i)[0-9a-z]*[0-9][0-9a-z]{15,}|[0-9a-f]{8}[0-9a-f-]*|^(session|ses|agent)', '', 'g'
);

-- A session with no id of its own goes by its file's name, which a person may have chosen.
create or replace temp macro sent_session(id) as
case
    when regexp_full_match(id, '[0-9a-f]{8}[0-9a-f-]{0,99}') then id
    when regexp_matches(chosen_part(id), '\pL{3}') or is_path(id) or strlen(id) > 256 then digest(id)
    else id
end;

-- A call with no id of its own goes by one that begins with its session's.
-- The list keeps the inner part from being expanded wherever sent_id names its argument.
create or replace temp macro sent_call_id(id, session) as
[
    sent_id(rebased) for rebased in [
        if(
            id = session or id[:length(session) + 1] in (session || '@', session || ':'),
            sent_session(session) || id[length(session) + 1:],
            id
        )
    ]
][1];

-- The rows that this machine has read itself, as the archive has them.
create or replace temp view own_rows as
select * replace (ts::timestamptz as ts) rename (person as named_person)
from (
    select * from raw_messages where source_root != 'team'
    union all by name
    select *, 'session' as role, session_id as message_id, 'default' as account
    from raw_sessions
    where machine is null
);
