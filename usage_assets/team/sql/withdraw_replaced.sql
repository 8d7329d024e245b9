-- Takes out of the archive the team rows whose place a staged row takes.
create or replace temp table replaced as
with earlier as (
    select try_cast(unnest(replaces) as ubigint) as record_key, ts, record_key as successor
    from staged
),

archived as (
    select record_key, ts, provider, match_key, message_id, session_id, match_on, person
    from raw_messages
    where source_root = 'team'
    union all by name
    select record_key, ts, provider, session_id, person from raw_sessions where machine is not null
)

select record_key, ts, provider, match_key
from archived
semi join (from earlier where record_key != successor) using (record_key, ts)
union all
select record_key, ts, archived.provider, match_key
from archived
inner join (from staged where is_remade) as remade using (record_key, ts)
where (archived.session_id, archived.person) != (remade.session_id, remade.person)
    or role != 'session'
    and (archived.message_id, archived.match_on) is distinct from (remade.message_id, remade.match_on);

delete from withdrawn_keys where load_id < getvariable('load');

insert into withdrawn_keys
select distinct provider, match_key, getvariable('load') from replaced where match_key is not null;

delete from raw_messages where (record_key, ts) in (select record_key, ts from replaced);

delete from raw_sessions where (record_key, ts) in (select record_key, ts from replaced);

select count(*) from replaced
