"""The vertices and steps behind the built-in operators."""
