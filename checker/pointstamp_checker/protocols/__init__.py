"""Small instances of the rule sets that run no vertex code."""
