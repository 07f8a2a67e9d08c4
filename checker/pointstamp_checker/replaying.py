"""Running a saved schedule again."""

from typing import NamedTuple

from pointstamp_checker.bench import Bench
from pointstamp_checker.campaign import prepared
from pointstamp_checker.choosers import Following
from pointstamp_checker.counterexample import Counterexample
from pointstamp_checker.sometimes import SITUATIONS
from pointstamp_checker.storage.schedule_file import Saved
from pointstamp_spec.properties import CONFORMANCE


class Replay(NamedTuple):
    is_violated: bool
    text: str


def replay(saved: Saved) -> Replay:
    scenario, options, violated, schedule, baseline, goal = saved
    following = Following(schedule.moves, schedule.cycle)
    with prepared(options) as conditions:
        bench = Bench(scenario, conditions)
        # The model is left out unless it is at issue, so that it cannot hide what is.
        lock_step = goal is not None or violated == CONFORMANCE.name
        run = bench.run(baseline.setting, Following(baseline.moves), False) if baseline else None
        if run is None or run.breach is None:
            run = bench.run(schedule.setting, following, lock_step)

    lines = []
    taken = following.followed
    if taken < len(schedule.moves) and (run.breach is None or taken < len(run.steps)):
        lines.append(
            f"Step {taken + 1} is no longer enabled: {schedule.moves[taken]}. "
            "The run was finished fairly from there."
        )
    if goal is not None:
        outcome = "is reached again" if goal in run.situations else "is no longer reached"
        lines.append(f"The goal {goal} {outcome}: {SITUATIONS[goal].meaning}")
    if run.breach is None and goal is None:
        lines.append(f"The violation of {violated} did not recur in {len(run.steps):,} steps.")
    elif run.breach is not None:
        if violated not in (None, run.breach.property):
            lines.append(f"The saved violation was of {violated}. This is another.")
        found = Counterexample(scenario, run, run.breach, run.schedule, bench.baseline)
        lines.append(found.explain())
    return Replay(run.breach is not None, "\n".join(lines))
