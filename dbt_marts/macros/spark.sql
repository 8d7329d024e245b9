{# On Spark the two sources are views of what `usage-assets export` wrote. #}
{% macro attach_export() -%}
    {%- if execute and target.type == 'spark' -%}
        {%- set folder = env_var('USAGE_ASSETS_EXPORT').rstrip('/') -%}
        {%- for name in ['usage_events', 'session_prompts'] -%}
            {%- call statement() -%}
            create or replace view {{ target.schema }}.{{ name }} as
            select * from {{ env_var('USAGE_ASSETS_EXPORT_FORMAT', 'parquet') }}.`{{ folder }}/{{ name }}`
            {%- endcall -%}
        {%- endfor -%}
    {%- endif -%}
{%- endmacro %}
