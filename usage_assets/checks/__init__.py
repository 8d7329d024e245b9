"""Checks on arrivals, volume, budgets and late data, and the alerts that follow from them."""
