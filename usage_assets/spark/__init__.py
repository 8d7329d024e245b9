"""Counting on Spark. Spark only schedules and shuffles: each task works in DuckDB, on files.

engine.py has the order of a count: survey.py, then shards.py and days.py, then events.py.
"""
