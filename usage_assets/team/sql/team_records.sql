-- Rows of the team's table in the shape that the archive takes.
with named as (
    select
        * exclude (push_id),
        -- A laptop speaks for its own person, except in a vendor's list of its users.
        named_person is not null
        and (provider = 'cursor' or list_contains($collectors::varchar[], person)) as is_named
    from accepted
)

select
    * exclude (named_person, is_named) replace (
        ts::timestamp as ts,
        record_key::ubigint as record_key,
        if(is_named, named_person, person) as person,
        if(is_named and role != 'session', null, machine) as machine
    ) rename (project as cwd),
    null::varchar as repository,
    null as limits,
    'team' as source_root,
    '' as source_path
from named
