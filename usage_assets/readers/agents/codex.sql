-- A record is always a call. A snapshot is one unless it repeats an earlier snapshot, is the twin
-- of a record, or was copied from an ancestor thread. Siblings are never compared: two of them
-- can really make equal calls.
with first_sightings as (
    select arg_min(
        record_key,
        (
            ts, machine is null, account = 'default', account, person, machine,
            thread_kind, subagent_type, record_key
        )
    ) as record_key
    from messages
    where not starts_with(coalesce(turn_id, ''), 'external-import-turn-')
    group by session_id, message_id, match_on
),

paired as (
    select
        *,
        count(*) filter (kind = 'record') over twins
        >= count(*) filter (kind = 'snapshot') over (twins order by ts, message_id) as has_twin
    from messages
    semi join first_sightings using (record_key)
    window twins as (partition by session_id, turn_id, match_on)
),

inherited as (
    select distinct lineage.session_id, messages.message_id
    from lineage
    inner join messages on lineage.ancestor_id = messages.session_id
),

orphans as (
    select session_id
    from sessions
    where parent_session_id not in (select session_id from sessions)
),

judged as (
    select
        paired.*,
        paired.session_id in (select session_id from orphans) as is_orphan,
        inherited.message_id is not null as is_inherited
    from paired
    left join inherited using (session_id, message_id)
)

select
    * replace (
        coalesce(origin_session_id, session_id) as session_id,
        origin_session_id is not null as is_copy,
        if(kind = 'snapshot' and is_orphan, 'parent_unknown', caveat) as caveat
    ),
    -- Local servers and gateways reuse response ids, so a record's counters are part of its name.
    if(kind = 'record', message_id || ':' || match_on, session_id || ':' || message_id) as call_id
from judged
-- With no parent to compare against, the reader's own evidence of a copy decides.
where kind = 'record' or not (has_twin or is_inherited or (is_orphan and is_copy))
