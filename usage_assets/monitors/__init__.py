"""Checks on arrivals, volume and late data; the alerts that follow from them; the purge."""
