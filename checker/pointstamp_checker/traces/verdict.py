"""What came of validating a trace."""

from dataclasses import dataclass, field
from typing import Literal

from pointstamp.support.wording import counted
from pointstamp_spec.actions import SUPERVISOR

_STATUSES = {"valid": 0, "violated": 1, "malformed": 2, "inconclusive": 3}
_MOST_ENABLED = 12


@dataclass(frozen=True)
class Verdict:
    """It is true only if the trace is valid."""

    verdict: Literal["valid", "violated", "malformed", "inconclusive"]
    reason: str
    steps: int = 0
    """How many were found to fit."""
    line: int | None = None
    worker: int | None = None
    """Whose step is on that line. The supervisor is -1."""
    step: str | None = None
    rule: str | None = None
    guard: str | None = None
    enabled: list[str] = field(default_factory=list)
    """What that worker could have done instead."""

    @property
    def exit_status(self) -> int:
        return _STATUSES[self.verdict]

    def __bool__(self) -> bool:
        return self.verdict == "valid"

    def __str__(self) -> str:
        place = f"line {self.line}: " if self.line else ""
        if self.step is None:
            lines = [f"{self.verdict}: {place}{self.reason}"]
        else:
            lines = [f"{self.verdict}: {place}{self.step}"]
            lines += [f"  The rule {self.rule!r} does not allow that, because {self.reason}"]
            lines[1] = lines[1].replace("\n", "\n  ")
        if self.worker is not None:
            owner = "the supervisor" if self.worker == SUPERVISOR else f"worker {self.worker}"
            lines.append(
                f"  What was enabled there, for {owner}, after {counted(self.steps, 'step')}:"
            )
            lines += [f"    {action}" for action in self.enabled[:_MOST_ENABLED] or ["nothing"]]
            if len(self.enabled) > _MOST_ENABLED:
                lines.append(f"    and {len(self.enabled) - _MOST_ENABLED} more")
        return "\n".join(lines)
