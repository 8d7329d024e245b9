{# A row has no cost exactly when none of its events has a price: unknown is never shown as free. #}
{% test unknown_cost_is_null(model) %}
select events, unpriced_events, cost_usd
from {{ model }}
where (cost_usd is null) != (unpriced_events = events)
{% endtest %}
