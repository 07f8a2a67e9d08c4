"""Pursuing the goals that a check was given."""

import math
import time
from collections.abc import Iterator
from dataclasses import replace

from pointstamp_checker.bench import Bench
from pointstamp_checker.options import Options
from pointstamp_checker.report import Goal
from pointstamp_checker.sometimes import SITUATIONS
from pointstamp_checker.storage import schedule_file
from pointstamp_checker.strategies.trial import Trial

SECONDS_PER_GOAL = 30.0
_DEFAULT_CRASHES = 2


def pursue_goals(
    benches: list[Bench], options: Options, one_flow_will_do: bool, goals: list[Goal]
) -> Iterator[Trial]:
    """Yields the replays, and adds the outcomes to `goals`."""
    from pointstamp_checker.solver import pursue  # Z3 is slow to import.

    for situation in (each for name, each in SITUATIONS.items() if name in options.goals):
        outcomes = []
        for bench in list(benches):
            pursuit = pursue(_bench_for_a_goal(bench, options), situation)
            scenario = bench.scenario
            goal = Goal(situation.name, scenario.name, pursuit.outcome, pursuit.bound)
            if pursuit.outcome == "reached" and pursuit.trial and pursuit.step:
                schedule = pursuit.trial.run.schedule
                schedule = schedule._replace(moves=schedule.moves[: pursuit.step])
                file = schedule_file.save_goal(scenario, schedule, options, situation.name)
                goal = replace(goal, steps=pursuit.step, file=str(file))
            outcomes.append(replace(goal, reason=pursuit.reason))
            if pursuit.trial:
                yield pursuit.trial._replace(bench=bench)
            if goal.file and one_flow_will_do:
                del outcomes[:-1]
                break
        goals += outcomes


def _bench_for_a_goal(bench: Bench, options: Options) -> Bench:
    """To ask for a crash is to allow one, and a goal has its own time unless all is limited."""
    deadline = bench.conditions.deadline if options.seconds else math.inf
    conditions = replace(
        bench.conditions,
        crashes=options.crashes or _DEFAULT_CRASHES,
        deadline=min(deadline, time.monotonic() + SECONDS_PER_GOAL),
    )
    own = Bench(bench.scenario, conditions)
    own.baseline = bench.baseline
    return own
