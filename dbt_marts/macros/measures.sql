{# What every mart adds up, from rows of usage_events. #}
{% macro measures() -%}
    count(*) as events,
    cast(sum(input_tokens) as bigint) as input_tokens,
    cast(sum(output_tokens) as bigint) as output_tokens,
    cast(sum(cache_read_tokens) as bigint) as cache_read_tokens,
    cast(sum(cache_create_tokens) as bigint) as cache_create_tokens,
    sum(cost_usd) as cost_usd,
    count(*) - count(cost_usd) as unpriced_events
{%- endmacro %}


{# The same columns, from rows that already hold measures(). #}
{% macro summed_measures() -%}
    cast(sum(events) as bigint) as events,
    cast(sum(input_tokens) as bigint) as input_tokens,
    cast(sum(output_tokens) as bigint) as output_tokens,
    cast(sum(cache_read_tokens) as bigint) as cache_read_tokens,
    cast(sum(cache_create_tokens) as bigint) as cache_create_tokens,
    sum(cost_usd) as cost_usd,
    cast(sum(unpriced_events) as bigint) as unpriced_events
{%- endmacro %}
