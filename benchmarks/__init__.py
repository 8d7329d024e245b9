"""Speed, memory and size of usage-assets on generated logs: `python -m benchmarks`.

Each time is the median wall time of a whole process, with the logs in the page cache. Runs
alternate with `ccusage daily --offline --json`, started as a user starts it: through
node_modules/.bin/ccusage, the Node script that launches its native binary. Every answer is checked
against the generator's totals, and a wrong one stops the benchmark. Needs Linux or macOS, and npm.
"""
