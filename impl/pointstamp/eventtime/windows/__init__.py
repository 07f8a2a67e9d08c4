"""Tumbling, sliding, session and count windows, on rows and on Arrow columns."""
