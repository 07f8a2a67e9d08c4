"""River: Brooklet programs, the languages that translate to them, and their optimiser."""
