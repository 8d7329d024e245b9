"""Removes old metadata. Usage is never removed."""
