"""Looking into a user's own code and values, for invariants and for `diagnosis`."""
