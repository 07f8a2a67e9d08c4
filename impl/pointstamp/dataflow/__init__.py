"""Building a dataflow, and planning it."""
