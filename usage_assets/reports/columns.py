"""What events are grouped by and what is summed, for reports, budgets and the dashboard alike."""

# The columns of usage_events that say whose a call is and of what sort.
ATTRIBUTES = (
    "provider",
    "account",
    "session_id",
    "project",
    "git_branch",
    "is_subagent",
    "model",
    "speed",
    "person",
    "machine",
)
# Dimensions that another table holds. It is joined only for a question that needs it.
JOINED = {
    "team": ("team_members", "calls.person = {}.person and day between first_day and last_day"),
    "cost_centre": ("cost_centres", "calls.project = {}.project"),
}
# Each dimension, as SQL over a selection of events.
DIMENSIONS = {name: name for name in (*ATTRIBUTES, *JOINED, "day")} | {
    # Its first instant in UTC, which in some zones is not on the hour. A day's total has none.
    "hour": "if(grain = 'day', null, date_trunc('minute', ts) "
    "- to_minutes(minute(timezone('{zone}', ts at time zone 'UTC'))))",
    "week": "day - ((isodow(day) + 6 - {week_start}) % 7)::integer",
    "month": "strftime(day, '%Y-%m')",
    "thread": "if(is_subagent, 'subagent', 'main')",
}
# Each filter that takes names, and its dimension.
NAMED = {
    "provider": "provider",
    "project": "project",
    "model": "model",
    "account": "account",
    "branch": "git_branch",
    "session": "session_id",
    "person": "person",
    "team": "team",
    "cost_centre": "cost_centre",
    "machine": "machine",
}

TOKENS = ("input_tokens", "output_tokens", "cache_read_tokens", "cache_create_tokens")
# The parts of the cost that are less than sure. An event is in one at most.
_DOUBT = """case
    when caveat = 'daily_total' then 'daily_total'
    when cost_source = 'reported' then 'agent_reported'
    when cost_source = 'estimate' or caveat = 'model_guessed' then 'estimated'
    when caveat in ('partial', 'odd_field') then 'partial'
end"""
# What one event adds to each measure. All are sums, so sums of sums give the same figures.
MEASURES = {
    "events": "1",
    **{tokens: tokens for tokens in TOKENS},
    "cost_usd": "cost_usd",
    "unpriced_events": "(cost_usd is null)::integer",
    "cache_savings_usd": "cache_savings_usd",
    **{
        f"{doubt}_usd": f"if({_DOUBT} = '{doubt}', coalesce(cost_usd, 0), 0)"
        for doubt in ("estimated", "agent_reported", "partial", "daily_total")
    },
}
SUMS = ", ".join(f"sum({measure}) as {measure}" for measure in MEASURES)
