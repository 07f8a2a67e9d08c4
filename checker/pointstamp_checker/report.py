"""What a check found."""

import shlex
import textwrap
from dataclasses import asdict, dataclass, field
from typing import Any, Literal

from pointstamp.support.wording import counted
from pointstamp_checker.coverage import Coverage

Verdict = Literal["holds", "violated", "inconclusive"]
Status = Literal["exhausted", "sampled", "violated", "unreached", "inapplicable"]

_LEAST_WIDTH = 20
_DELIVERY = """\
exactly-once assumes that each input record comes once. A stream with weak productions may repeat
  some: check its consumer with --keep-duplicates INPUT."""


@dataclass(frozen=True)
class Violation:
    property: str
    steps: int
    """The length of the shrunk schedule."""
    file: str
    """The schedule file, for ``pointstamp replay``."""
    flow: str
    explanation: str
    page: str | None = None
    """An HTML file that replays the schedule with no server."""

    def __str__(self) -> str:
        replay = f"\n  Reproduce it with: pointstamp replay {shlex.quote(self.file)}"
        page = f"\n  Step through it in a browser: {self.page}" if self.page else ""
        return self.explanation + replay + page


@dataclass(frozen=True)
class Goal:
    name: str
    flow: str
    outcome: Literal["reached", "impossible", "unknown"]
    bound: str
    """The schedules that the outcome speaks of."""
    steps: int | None = None
    """After how many steps it is reached."""
    file: str | None = None
    """The schedule that reaches it."""
    reason: str | None = None
    """Why the outcome is unknown."""

    def __str__(self) -> str:
        subject = f"Goal {self.name} in {self.flow}"
        if self.file is not None:
            replay = f"pointstamp replay {shlex.quote(self.file)}"
            return f"{subject} is reached at step {self.steps}.\n  See it with: {replay}"
        if self.outcome == "impossible":
            return textwrap.fill(f"{subject} is proved impossible in {self.bound}.", 100)
        return textwrap.fill(f"{subject} is unknown: {self.reason}.", 100)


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
    goals: list[Goal]
    coverage: Coverage
    notes: list[str]
    """Such as why the verdict is inconclusive, or which outputs depend on the number of workers."""

    def __bool__(self) -> bool:
        return self.verdict == "holds"

    def as_json(self) -> dict[str, Any]:
        """What ``pointstamp check --json`` prints."""
        return asdict(self)

    # The text is also the repr, which is what a failed `assert check(flow)` shows.
    def __repr__(self) -> str:
        parts = [*map(str, self.violations)]
        if self.goals:
            parts.append("\n".join(map(str, self.goals)))
        width = max([_LEAST_WIDTH, *map(len, self.properties)]) + 2
        statuses = [
            f"{name:<{width}}{status}{', so inconclusive' * (status == 'unreached')}"
            for name, status in self.properties.items()
        ]
        parts.append("\n".join(statuses))
        if (self.schedules or self.coverage.searches) and not self.violations:
            is_once = self.properties.get("exactly-once") in ("exhausted", "sampled")
            parts.append(f"{self.coverage}\n{_DELIVERY}" if is_once else str(self.coverage))
        parts += [textwrap.fill(note, 100) for note in self.notes]
        schedules = counted(self.schedules, "schedule")
        parts.append(
            f"{self.verdict}: {schedules} and {self.steps:,} steps "
            f"in {self.seconds:.1f} s, with seed {self.seed}"
        )
        return "\n\n".join(parts)
