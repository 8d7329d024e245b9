"""One ledger for many machines: what a laptop sends, and how a central install reads it."""
