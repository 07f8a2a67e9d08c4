"""WFL, the query language: from text to the stages of a plan."""
