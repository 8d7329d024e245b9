-- The agent that a backend's name stands for. Roo Code and Kilo Code log no backend.
create or replace temp macro driven_agent(provider, vendor) as
case
    when vendor in ('claude-cli', 'claude-code', 'claude-acp') then 'claude'
    when vendor in ('codex', 'codex-cli', 'codex-acp', 'openai-codex-cli') then 'codex'
    when vendor in ('gemini-cli', 'gemini-acp', 'google-gemini-cli') then 'gemini'
    when vendor = 'opencode' and provider = 'cline' then 'opencode'
    when vendor is null and provider in ('roo', 'kilocode') then 'claude'
end;

-- Two records of one call are close in time, so only these can be echoes of the new ones.
create or replace temp view nearby as
select rowid as place, *
from raw_messages
where ts between getvariable('first_ts') and getvariable('last_ts')
    and record_key not in (select record_key from impossible_calls);

select
    bool_or(is_export) as find_exported_echoes,
    count(distinct provider) > 1 as find_shared_echoes,
    list_has_any(list(driven_agent(provider, vendor)), list(provider)) as find_driven_echoes
from (select distinct provider, vendor, kind = 'otel' as is_export from nearby where role = 'call')
