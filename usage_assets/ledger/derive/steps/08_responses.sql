-- One response in several agents' logs counts under one of them: that of the highest rank, or else
-- the last by name, which puts an agent before those that took over its logs.
create or replace temp table pairs as
with responses as materialized (
    select
        provider, record_key, output_tokens, vendor, person,
        coalesce(response_key, match_key) as key,
        regexp_full_match(coalesce(response_id, message_id), '[\w-]{20,}') as is_vendors_id
    from call_records()
    where grain = 'call' and key in (
        select coalesce(response_key, match_key) as key
        from raw_messages
        group by key
        having min(provider) != max(provider)
    )
),

ranked as (
    select
        *,
        provider = arg_max(
            provider, (output_tokens > 0, getvariable('declared').ranks[provider], provider)
        ) over (partition by key) as is_kept
    from responses
    where is_vendors_id
)

select
    other.record_key, kept.record_key as of_record_key, other.output_tokens,
    other.vendor, other.person,
    getvariable('declared').ranks[other.provider] < 0 as is_gateway
from (from ranked where not is_kept) as other
inner join (from ranked where is_kept) as kept using (key);

insert into duplicates select record_key, of_record_key from pairs;

-- The kept agent may have logged the response before its output was known.
update raw_messages as raw
set output_tokens = other.output_tokens
from (select of_record_key, max(output_tokens) as output_tokens from pairs group by all) as other
where raw.record_key = of_record_key and raw.output_tokens < other.output_tokens
    and stop_reason is null and not output_excludes_reasoning;

-- A gateway knows who served the call, and may know whose it is.
update raw_messages as raw
set
    vendor = if(
        gateway.vendor = 'unknown' or contains(raw.vendor, gateway.vendor), raw.vendor, gateway.vendor
    ),
    person = coalesce(raw.person, gateway.person)
from (
    select of_record_key, min(vendor) as vendor, min(person) as person
    from pairs
    where is_gateway
    group by all
) as gateway
where raw.record_key = of_record_key;
