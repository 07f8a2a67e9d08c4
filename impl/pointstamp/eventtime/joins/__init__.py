"""Joins in event time: by interval, with a table that has versions, and with one that has none."""
