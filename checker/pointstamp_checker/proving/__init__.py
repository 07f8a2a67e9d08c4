"""The proofs, together with the search for runs that refute them."""
