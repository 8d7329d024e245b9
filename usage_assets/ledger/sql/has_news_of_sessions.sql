select
    (select max(load_id) from raw_sessions) >= $load
    or (select max(load_id) from directories) >= $load
