"""The warehouse and the two steps that fill it: logs to raw_messages, then to usage_events."""
