"""One module for each agent, with its counting rules in SQL beside it. Forks share a module."""
