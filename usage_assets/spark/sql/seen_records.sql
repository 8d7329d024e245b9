-- What the outline and the keys are made of.
create table seen (
    source_path varchar,
    session_key ubigint, match_key ubigint, response_key ubigint, request_key ubigint,
    session_id varchar, origin_session_id varchar, provider varchar, vendor varchar, role varchar,
    grain varchar, turn_id varchar, person varchar, machine varchar, cwd varchar, ts timestamp,
    digest ubigint, has_replaced boolean
)
