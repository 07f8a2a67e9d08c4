"""River: Brooklet programs, the languages that translate to them, and their optimiser."""

from pointstamp.river.flows import from_text, load

__all__ = ["from_text", "load"]
