{#
    A mart is replaced a unit at a time: a day, a session or a project. A unit is stale if a
    load after the mart's watermark changed it, or if the days that a run rechecks touch it. The
    model begins with mart(), and reads its events through stale_events().
#}

{# With `adds_up`, each run checks that its measures() sum to those of all events. #}
{% macro mart(unit, adds_up=true) -%}
    {{ config(
        materialized='incremental',
        incremental_strategy='replace_stale',
        meta={'unit': unit, 'adds_up': adds_up},
    ) }}
{%- endmacro %}


{% macro stale_events() -%}
    select * from {{ source('ledger', 'usage_events') }}
    {{ only_stale() }}
    {%- if is_incremental() and 'day' not in config.get('meta').unit %}
    {#- A literal lets DuckDB skip older events without reading them. #}
    and day >= date '{{ run_query(earliest_stale_day()).rows[0][0] }}'
    {%- endif %}
{%- endmacro %}


{% macro only_stale() -%}
    {%- if is_incremental() -%}
    where ({{ unit_columns() }}) in ({{ stale_units() }})
    {%- endif -%}
{%- endmacro %}


{% macro unit_columns() -%}
    {{ config.get('meta').unit | join(', ') }}
{%- endmacro %}


{% macro stale_units() -%}
    select {{ unit_columns() }} from ({{ unseen_changes() }})
    {%- if var('first_day', none) %}
    union
    select {{ unit_columns() }}
    from {{ source('ledger', 'usage_events') }}
    where day between date '{{ var("first_day") }}' and date '{{ var("last_day") }}'
    union
    {#- Rows that no event accounts for. #}
    select {{ unit_columns() }}
    from {{ this }}
    where {{ 'day' if 'day' in config.get('meta').unit else 'last_day' }}
        between date '{{ var("first_day") }}' and date '{{ var("last_day") }}'
    {%- endif %}
{%- endmacro %}


{# A change without a project is a prompt, which matters to sessions alone. #}
{% macro unseen_changes() -%}
    select *
    from {{ source('ledger', 'pending_changes') }}
    where load_id > (
        select coalesce(max(load_id), 0)
        from {{ source('ledger', 'mart_watermark') }}
        where mart = '{{ this.identifier }}'
    )
    {%- if 'session_id' not in config.get('meta').unit %} and project is not null {%- endif %}
{%- endmacro %}


{# Each event of a stale unit is in the mart already, or else among the unseen changes. #}
{% macro earliest_stale_day() -%}
    select coalesce(min(day), date '9999-12-31')
    from (
        select first_day as day from {{ this }} {{ only_stale() }}
        union all
        select day from ({{ unseen_changes() }})
        {%- if var('first_day', none) %}
        union all
        select date '{{ var("first_day") }}'
        {%- endif %}
    )
{%- endmacro %}


{# dbt's own delete+insert would keep the row of a group whose last event has moved away. #}
{% macro get_incremental_replace_stale_sql(arg_dict) -%}
    delete from {{ arg_dict.target_relation }}
    where ({{ unit_columns() }}) in ({{ stale_units() }});

    insert into {{ arg_dict.target_relation }} by name
    select * from {{ arg_dict.temp_relation }}
{%- endmacro %}
