"""Checking River programs: their firings against the calculus, and their optimisations."""
