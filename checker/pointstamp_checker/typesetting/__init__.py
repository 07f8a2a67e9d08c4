"""The rules and their values as a reader sees them, for the docs and the explorer alike.

`latex` turns a term into a formula, `mathml` turns that into what a browser draws. `fired` works
out what the terms stand for in one step, and `values` writes that out.
"""
