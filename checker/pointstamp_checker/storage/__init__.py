"""Schedule files, which are plain JSON."""
