"""The small language in which the rules are written. It is a means: read `rules` first."""
