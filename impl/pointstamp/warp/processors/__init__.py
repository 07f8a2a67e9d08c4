"""The operators of a plan, and its division into phases. Every engine runs this code."""
