-- Rows of the team's table in the shape that the archive takes. A central install that also
-- pushes knows its own disguised sessions, and has their ids back so that they count once.
create or replace temp table staged as
select
    team.* exclude (project, push_id, person_key) replace (
        team.ts::timestamp as ts,
        coalesce(own.session_id, team.session_id) as session_id,
        rebased(message_id, team.session_id, own.session_id) as message_id,
        rebased(match_on, team.session_id, own.session_id) as match_on,
        rebased(request_id, team.session_id, own.session_id) as request_id,
        coalesce(parent.session_id, parent_session_id) as parent_session_id,
        coalesce(origin.session_id, origin_session_id) as origin_session_id,
        record_key::ubigint as record_key
    ),
    project as cwd,
    null::varchar as repository,
    null::varchar[] as tools,
    'team' as source_root,
    '' as source_path
from arrived as team
left join own_sessions as own on team.session_id = own.sent
left join own_sessions as parent on team.parent_session_id = parent.sent
left join own_sessions as origin on team.origin_session_id = origin.sent
where role in ('call', 'prompt', 'session')
order by team.ts
