"""Two runs whose outputs differ, and the step of each at which they first part."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from pointstamp_checker.bench import Bench, Conditions
from pointstamp_checker.campaign import prepared
from pointstamp_checker.choosers import Following
from pointstamp_checker.divergence import Callback, History, parting_of
from pointstamp_checker.monitors.determinism import compared_outputs
from pointstamp_checker.options import Options
from pointstamp_checker.scenario import Scenario
from pointstamp_checker.schedule import Schedule


class Stop(NamedTuple):
    """A step to open a run at, and why."""

    step: int
    remark: str


def first_difference(
    scenario: Scenario, options: Options, ours: Schedule, theirs: Schedule
) -> tuple[Stop, Stop] | None:
    """A stop in each run. None if no vertex can be blamed."""
    with prepared(replace(options, processes=False)):
        here, there = _history(scenario, ours), _history(scenario, theirs)
    parting = parting_of(here, there, compared_outputs(scenario), scenario.workers)
    if parting is None:
        return None
    remark = (
        "Two runs give different output. "
        f"They first differ here, at {parting.stage} on worker {parting.worker}."
    )
    return (
        Stop(_step_of(parting.here, parting.first, here), remark),
        Stop(_step_of(parting.there, parting.first, there), remark),
    )


def _history(scenario: Scenario, schedule: Schedule) -> History:
    scenario.shared.restore()
    bench = Bench(scenario, Conditions(frozenset()))
    run = bench.run(schedule.setting, Following(schedule.moves), False, len(schedule.moves))
    return History(scenario.plan(schedule.setting.optimise), run.steps)


def _step_of(callbacks: Sequence[Callback], position: int, history: History) -> int:
    """The last step, if the difference is that this run has no such callback."""
    for number, step in enumerate(history.steps if position < len(callbacks) else (), 1):
        if any(event is callbacks[position] for event in step.events):
            return number
    return len(history.steps)
