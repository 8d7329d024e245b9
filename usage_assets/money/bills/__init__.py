"""Vendors' bills: reading the files that they hand out, and keeping them in the archive."""
