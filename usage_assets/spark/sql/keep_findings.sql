-- What the tasks have found beside the events, each in a temporary table `new_...`.
delete from lake_outline where path not in (from kept);
insert into lake_outline from new_outline;

delete from lake_links;
insert into lake_links select distinct * from links;

insert into pending_changes from new_pending_changes;

-- A prompt changes no event, but it changes its session's row in session_mart.
create temp view old_prompts as
from lake_prompts where getvariable('is_whole') or session_key in (select session_key from scope);

insert into pending_changes
select getvariable('load_id'), max(last_day), provider, session_id, null, 0, 0, 0, 0, 0
from (
    select *, prompts as change from new_lake_prompts
    union all
    select *, -prompts from old_prompts
)
group by provider, session_id
having sum(change) != 0;

delete from lake_prompts where session_key in (select session_key from old_prompts);
insert into lake_prompts from new_lake_prompts;

delete from impossible_calls where getvariable('is_whole');
insert into impossible_calls from new_impossible_calls anti join impossible_calls using (record_key);

delete from agreements
where getvariable('is_whole') or match_key in (select match_key from new_agreements);
insert into agreements from new_agreements;

insert into rates
select distinct * from new_rates anti join rates using (provider, model, vendor, speed);

update voids
set provider = found.provider, session_id = found.session_id, anchor = found.anchor
from new_voids as found
where voids.id = found.id and voids.is_session = found.is_session and voids.anchor is null;

delete from faults where stage = 'rules' and subject in (select subject from new_faults);
insert into faults select distinct on (subject) * from new_faults order by all;
