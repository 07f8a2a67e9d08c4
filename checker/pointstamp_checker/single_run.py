"""Running one drawn schedule, so that Hypothesis can do the searching and the shrinking."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from pointstamp import Dataflow, InputError
from pointstamp_checker.api import scenario_of
from pointstamp_checker.bench import Bench, Run
from pointstamp_checker.campaign import prepared
from pointstamp_checker.choosers import Chooser, Fair, no_preference
from pointstamp_checker.counterexample import Counterexample
from pointstamp_checker.diagnosis import diagnose, watchdog
from pointstamp_checker.history import Published
from pointstamp_checker.monitors.users import real_outputs
from pointstamp_checker.moves import Ask
from pointstamp_checker.options import Options
from pointstamp_checker.schedule import Setting
from pointstamp_checker.strategies.crashing import Cue, Disturbed
from pointstamp_checker.strategies.drawn import Patterned
from pointstamp_checker.userland.invariants import Invariants
from pointstamp_spec.actions import SUPERVISOR, Commit, Crash


@dataclass(frozen=True)
class DrawnSchedule:
    """A schedule that fits any flow. Its text is Python, so it can go into an ``@example``."""

    choices: tuple[int, ...] = ()
    """Positions among the enabled moves, used over and over. With none, the run is fair."""
    optimise: bool = True
    batch_size: int | None = None
    budget: int | None = None
    """With a budget in bytes, the production scheduler picks the actions."""
    crashes: tuple[tuple[int, int], ...] = ()
    """For each, the steps until a checkpoint begins, and those from its commit until the crash."""
    checkpoints: str = "snapshot"


class ViolationError(AssertionError):
    """A run broke a property. Its text is the explanation."""

    def __init__(self, explanation: str, property: str) -> None:
        super().__init__(explanation)
        self.property = property


def run_schedule(
    flow: Dataflow | str,
    schedule: DrawnSchedule,
    workers: int = 2,
    *,
    inputs: Mapping[str, Iterable[Iterable[Any]]] | None = None,
    expected: Mapping[str, Any] | None = None,
    invariants: Invariants = (),
) -> dict[str, dict[int, list[Any]]]:
    """Run a flow under one schedule, compare it with a fair run, and judge every property.

    Returns each output's records by epoch, in the order of their ``repr``. Raises `ViolationError`.
    The other arguments are those of `check`.
    """
    if not isinstance(schedule, DrawnSchedule):
        raise InputError(f"a schedule must come from generate.schedules(), not be {schedule!r:.60}")
    scenario = scenario_of(flow, workers, None, inputs, expected, invariants)
    scenario = replace(scenario, keeps_records=True)
    for name in scenario.plan().inputs.keys() - scenario.inputs.keys():
        raise InputError(f"input {name!r} has no sample, so give its epochs in `inputs`")

    with watchdog(), prepared(Options()) as conditions:
        bench = Bench(scenario, conditions)
        run = bench.run(Setting(), no_preference, lock_step=False)
        if run.breach is None:
            run = bench.run(_setting(schedule), _chooser(schedule))
        if run.breach is not None:
            found = Counterexample(scenario, run, run.breach, run.schedule, bench.baseline)
            raise ViolationError(diagnose(found, conditions).explain(), run.breach.property)
    outputs = real_outputs(scenario, _published(run))
    assert outputs is not None
    return outputs


def _setting(schedule: DrawnSchedule) -> Setting:
    checkpoints = schedule.checkpoints if schedule.crashes else None
    return Setting(schedule.optimise, schedule.batch_size, schedule.budget, checkpoints)


def _chooser(schedule: DrawnSchedule) -> Chooser:
    cues: list[Cue] = []
    for until_checkpoint, until_crash in schedule.crashes:
        cues += [until_checkpoint, Ask(), Commit, until_crash, Crash(SUPERVISOR)]
    patterned, fair = Patterned(schedule.choices), Fair()
    return Disturbed(cues, lambda enabled: patterned(enabled) or fair(enabled))


def _published(run: Run) -> list[tuple[str, int, Any]]:
    events = [event for step in run.steps for event in step.events]
    surviving = run.survivors.events if run.setting.checkpoints else events
    batches = (event for event in surviving if isinstance(event, Published))
    return [(each.output, each.epoch, record) for each in batches for record in each.records]
