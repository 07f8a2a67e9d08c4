"""Sinks for files: how each format is encoded, and how a file is replaced safely."""
