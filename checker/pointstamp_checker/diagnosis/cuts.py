"""Results in event time that depend on where epochs end.

Only events are compared. What an ordinary operator makes of them may rightly follow the epochs.
"""

from collections.abc import Hashable

from pointstamp.eventtime.injector import REPORTS
from pointstamp_checker.bench import Run
from pointstamp_checker.diagnosis.rerun import Cause, Rerun
from pointstamp_checker.event_time.cutting import is_free_of_cuts, other_cuts
from pointstamp_checker.event_time.stages import kinds_of, times_in
from pointstamp_checker.history import Sent
from pointstamp_checker.scenario import Inputs
from pointstamp_checker.snapshots import difference, records_of, show

CUTS = "dependence on where epochs end"


def find_dependence_on_cuts(rerun: Rerun) -> Cause | None:
    scenario = rerun.scenario
    if not is_free_of_cuts(scenario) or rerun.control.breach:
        return None
    stages = kinds_of(scenario.plan(rerun.setting.optimise))
    for inputs in other_cuts(scenario):
        run = rerun.run(inputs=inputs)
        if run.breach:  # An ordinary operator, such as a lookup table, may need its epochs.
            continue
        for stage in stages:
            here, there = difference(_events(rerun.control, stage), _events(run, stage))
            if (here or there) and rerun.is_repeatable():
                lines = [
                    f"What {stage!r} sends depends on where epochs end. Over all epochs, it sends "
                    f"{show(here)} with the epochs that are given, but {show(there)} with these:",
                    *_listed(inputs),
                    "Work must follow the records' times and the watermark alone.",
                ]
                # No step of the run is at fault, so its schedule has none.
                return Cause(CUTS, "\n".join(lines), steps=0)
    return None


def _events(run: Run, stage: str) -> list[Hashable]:
    sendings = (each for step in run.steps for each in step.events if isinstance(each, Sent))
    own = (each for each in sendings if each.stage == stage and each.port != REPORTS)
    return [event for each in own for event in each.records if times_in([event])]


def _listed(inputs: Inputs) -> list[str]:
    return [
        f"    {name!r}: {', '.join(show(records_of(epoch)) for epoch in epochs)}"
        for name, epochs in inputs.items()
    ]
