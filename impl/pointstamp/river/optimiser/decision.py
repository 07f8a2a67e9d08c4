"""What the optimiser did with an annotation, and why."""

from typing import NamedTuple


class Decision(NamedTuple):
    optimisation: str
    operators: tuple[str, ...]
    is_applied: bool
    reason: str

    def __str__(self) -> str:
        verdict = "applied" if self.is_applied else "refused"
        return f"{self.optimisation} of {', '.join(self.operators)}: {verdict}: {self.reason}"
