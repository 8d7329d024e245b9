select
    provider,
    model,
    priced_speed as speed,
    valid_from,
    min(priced_model) as priced_model,
    arg_min(
        [input, output, cache_read, cache_write, cache_write_1h]::double[],
        (prompt_above, minute_from, vendor, input)
    ) as list_rates,
    max(search_fee) as search_fee
from {{ source('money', 'rates') }}
where priced_model is not null
group by provider, model, priced_speed, valid_from
