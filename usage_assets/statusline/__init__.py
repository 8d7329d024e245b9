"""Claude Code's status line. It runs after every message, so it must be over in a few frames.

`line` and `session` therefore import neither click nor DuckDB. They read what `summary`, in a
process of its own, wrote a moment before.
"""

SUMMARY = "statusline.json"
