"""The production runtime, in surroundings where a schedule decides everything that happens."""
