"""Counterexamples, and how they are explained."""

import textwrap
from dataclasses import dataclass

from pointstamp.support.wording import counted
from pointstamp_checker.bench import Run
from pointstamp_checker.divergence import History, Parting, parting_of
from pointstamp_checker.event_time.wording import telling_time
from pointstamp_checker.history import Completed, Finished, Step
from pointstamp_checker.monitors.determinism import DIFFERENT, Baseline, compared_outputs
from pointstamp_checker.monitors.monitor import BreachError
from pointstamp_checker.moves import DiskFault
from pointstamp_checker.scenario import Scenario
from pointstamp_checker.schedule import Schedule
from pointstamp_checker.snapshots import records_of, show
from pointstamp_spec.actions import Crash

_STEPS_SHOWN = 10


@dataclass(frozen=True)
class Counterexample:
    scenario: Scenario
    run: Run
    breach: BreachError
    schedule: Schedule
    """The run's moves. Of an endless run, only the first few."""
    other: Baseline | None = None
    """The run with which this one's output was compared."""
    cause: str | None = None
    """What is wrong in the user's code, if a diagnosis has found it."""
    is_contrasted: bool = True
    """Whether to set it beside the other run. A cause may have a better contrast of its own."""

    @property
    def baseline(self) -> Schedule | None:
        """The schedule that gave another output, if that is the breach."""
        return self.other.schedule if self.other and self.breach.fault == DIFFERENT else None

    def explain(self) -> str:
        with telling_time(self.scenario.timeline):
            return self._explanation()

    def _explanation(self) -> str:
        scenario, steps = self.scenario, self.run.steps
        name = " ".join([scenario.name, *(f"{k}={v}" for k, v in scenario.params.items())])
        workers = counted(scenario.workers, "worker")
        lines = [self.cause or self.breach.explanation]
        for binding, epochs in scenario.inputs.items():
            shown = ", ".join(show(records_of(epoch)) for epoch in epochs[:4])
            lines.append(f"Input {binding!r}, by epoch: {shown}{', ...' * (len(epochs) > 4)}")
        if self.is_contrasted and (parting := self.parting()):
            lines += parting.lines(("This run", "The other run"))
        shown_steps = list(enumerate(steps, 1))
        if len(steps) > _STEPS_SHOWN:
            lines.append(
                f"Of its {len(steps):,} steps, the last that did more than share progress:"
            )
            telling = [(n, step) for n, step in shown_steps if n == len(steps) or _tells(step)]
            shown_steps = telling[-_STEPS_SHOWN:]
        elif steps:
            lines.append("This run as a whole:")
        lines += [f"{number:>4}. {step}" for number, step in shown_steps]
        heading = f"{self.breach.property} is violated in {name} ({workers}, {self.run.setting})."
        return heading + "\n" + textwrap.indent("\n".join(lines), "  ")

    def parting(self) -> Parting | None:
        """Where this run and the other part, if the breach is that their outputs differ."""
        if self.other is None or self.baseline is None:
            return None
        scenario = self.scenario
        ours = History(scenario.plan(self.run.setting.optimise), self.run.steps)
        theirs = History(scenario.plan(self.baseline.setting.optimise), self.other.steps)
        return parting_of(ours, theirs, compared_outputs(scenario), scenario.workers)


def _tells(step: Step) -> bool:
    if isinstance(step.move, Crash | DiskFault):
        return True
    return not all(isinstance(event, Completed | Finished) for event in step.events)
