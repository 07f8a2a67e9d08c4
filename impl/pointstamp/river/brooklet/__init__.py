"""The Brooklet calculus as a language: a graph in text, with its functions in Python."""
