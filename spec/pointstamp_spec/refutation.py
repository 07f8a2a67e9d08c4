"""What shows that a theorem is false under some rules."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple


class Refutation(NamedTuple):
    """A run of the model, at whose end a theorem's claim is false."""

    theorem: str
    message: str
    steps: tuple[str, ...]
    """One readable line for each step."""
    save: Callable[[Path], None]
    """Writes a schedule file, which ``pointstamp replay`` runs to the same failure."""
