{# One schema, so that a model has one name in the warehouse, marts.duckdb and an export. #}
{% macro generate_schema_name(custom_schema_name, node) -%}
    {{ target.schema }}
{%- endmacro %}
