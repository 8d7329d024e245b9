"""From list price to real money. The figures come from the dbt models in models/money."""
