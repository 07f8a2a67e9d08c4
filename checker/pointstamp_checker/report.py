"""What a check found, and what it covered."""

import shlex
import textwrap
from dataclasses import asdict, dataclass, field
from typing import Any, Literal

Verdict = Literal["holds", "violated", "inconclusive"]
Status = Literal["exhausted", "sampled", "violated", "unreached", "inapplicable"]

_SOURCES = {
    "fair": "fair, on the runtime alone",
    "random": "random",
    "policy": "under the production scheduler, with tiny budgets",
    "hypothesis": "drawn by Hypothesis",
    "generated": "on flows and inputs that Hypothesis generated",
    "z3": "ordered by Z3",
    "crash": "with checkpoints, on a simulated disk",
}
_CRASHES = {
    "between steps": "between steps",
    "kill": "within a disk operation",
    "power": "by a power loss",
    "full": "on a full disk",
}


@dataclass(frozen=True)
class Violation:
    property: str
    steps: int
    """The length of the shrunk schedule."""
    file: str
    """The schedule file, for ``pointstamp replay``."""
    flow: str
    explanation: str


@dataclass(frozen=True)
class Coverage:
    flows: list[str]
    """The named flows that were run."""
    generated_flows: int
    schedules: dict[str, int]
    """How many schedules came from each source."""
    crashes: dict[str, int]
    """How many there were of each kind."""
    model_steps: int
    """The steps that were compared with the model's."""
    process_steps: int
    """The steps that real worker processes took."""
    z3_steps: int
    """The steps of the schedules from Z3."""
    z3_steps_followed: int
    """Those of them that were in the solver's order, and not part of a fair finish."""


@dataclass(frozen=True, repr=False)
class Report:
    """True only if the verdict is ``holds``. Its text is what ``pointstamp check`` prints."""

    verdict: Verdict
    seed: int
    schedules: int
    steps: int
    seconds: float = field(compare=False)
    properties: dict[str, Status]
    violations: list[Violation]
    coverage: Coverage
    notes: list[str]
    """Why the verdict is inconclusive, and which outputs depend on the number of workers."""

    def __bool__(self) -> bool:
        return self.verdict == "holds"

    def as_json(self) -> dict[str, Any]:
        return asdict(self)

    # The text is also the repr, which is what a failed `assert check(flow)` shows.
    def __repr__(self) -> str:
        parts = [
            f"{each.explanation}\n  Reproduce it with: pointstamp replay {shlex.quote(each.file)}"
            for each in self.violations
        ]
        parts.append("\n".join(f"{name:<22}{status}" for name, status in self.properties.items()))
        if self.schedules:
            parts.append(self._covered())
        parts += [textwrap.fill(note, 100) for note in self.notes]
        schedules = f"{self.schedules:,} schedule{'s' * (self.schedules != 1)}"
        parts.append(
            f"{self.verdict}: {schedules} and {self.steps:,} steps "
            f"in {self.seconds:.1f} s, with seed {self.seed}"
        )
        return "\n\n".join(parts)

    def _covered(self) -> str:
        coverage = self.coverage
        flows = ", ".join(coverage.flows)
        if coverage.generated_flows:
            flows += f", and {coverage.generated_flows:,} generated"
        lines = [textwrap.fill(f"Flows: {flows}", 100, break_on_hyphens=False), "Schedules:"]
        for source, meaning in _SOURCES.items():
            if source == "z3" and coverage.z3_steps:
                followed = f"{coverage.z3_steps_followed:,} of {coverage.z3_steps:,} steps"
                meaning += f" ({followed} followed the solver's order)"
            if source in coverage.schedules:
                lines.append(f"{coverage.schedules[source]:>8,}  {meaning}")
        if coverage.crashes:
            kinds = [f"{coverage.crashes.get(k, 0):,} {how}" for k, how in _CRASHES.items()]
            lines.append(f"Crashes: {', '.join(kinds)}")
        lines.append(f"Steps in lock step with the model: {coverage.model_steps:,}")
        if coverage.process_steps:
            lines.append(f"Steps on real worker processes: {coverage.process_steps:,}")
        return "\n".join(lines)
