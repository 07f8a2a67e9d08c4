"""Sources for files: how they are shared among readers, and how each format is parsed."""
