"""Counterexamples, and how they are explained."""

import textwrap
from dataclasses import dataclass

from pointstamp_checker.bench import Run
from pointstamp_checker.history import Completed, Finished, Step
from pointstamp_checker.monitors.monitor import BreachError
from pointstamp_checker.scenario import Scenario, Schedule
from pointstamp_checker.snapshots import records_of, show

_STEPS_SHOWN = 10


@dataclass(frozen=True)
class Counterexample:
    scenario: Scenario
    run: Run
    breach: BreachError
    schedule: Schedule
    """The run's moves. Of an endless run, only the first few."""
    baseline: Schedule | None = None
    """The schedule that gave another output, if that is the breach."""

    def explain(self) -> str:
        scenario, steps = self.scenario, self.run.steps
        name = " ".join([scenario.name, *(f"{k}={v}" for k, v in scenario.params.items())])
        workers = f"{scenario.workers} worker{'s' * (scenario.workers > 1)}"
        lines = [self.breach.explanation]
        for binding, epochs in scenario.inputs.items():
            shown = ", ".join(show(records_of(epoch)) for epoch in epochs[:4])
            lines.append(f"Input {binding!r}, by epoch: {shown}{', ...' * (len(epochs) > 4)}")
        shown_steps = list(enumerate(steps, 1))
        if len(steps) > _STEPS_SHOWN:
            lines.append(f"Of its {len(steps):,} steps, the last that ran a vertex or an output:")
            telling = [(n, step) for n, step in shown_steps if n == len(steps) or _tells(step)]
            shown_steps = telling[-_STEPS_SHOWN:]
        lines += [f"{number:>4}. {step}" for number, step in shown_steps]
        heading = f"{self.breach.property} is violated in {name} ({workers}, {self.run.setting})."
        return heading + "\n" + textwrap.indent("\n".join(lines), "  ")


def _tells(step: Step) -> bool:
    return not all(isinstance(event, Completed | Finished) for event in step.events)
