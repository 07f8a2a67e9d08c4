"""Schedules from Z3, which puts the events of a recorded run in other orders."""

from collections.abc import Iterator
from random import Random

from pointstamp_checker.bench import Bench, Run
from pointstamp_checker.choosers import Following
from pointstamp_checker.strategies.clocks import Reorderings
from pointstamp_checker.strategies.recording import Recording
from pointstamp_checker.strategies.seeded import Biased
from pointstamp_checker.strategies.trial import Trial, random_setting
from pointstamp_spec.actions import Action

WINDOW = 60
"""Of a longer run, this many consecutive steps are reordered, and the rest is finished fairly."""

LATEST_WINDOW = 140

_ANSWERS_PER_RUN = 8


def solver_trials(bench: Bench, random: Random) -> Iterator[Trial]:
    while True:
        run = bench.run(random_setting(bench.scenario, random), Biased(random))
        yield Trial("random", bench, run)
        yield from _reorder(bench, run, random)


def _reorder(bench: Bench, run: Run, random: Random) -> Iterator[Trial]:
    fixed = random.randint(0, min(max(len(run.steps) - WINDOW, 0), LATEST_WINDOW))
    tried = {run.schedule.moves[: fixed + WINDOW]}
    reorderings = _encode(bench, run, fixed)
    for _ in range(_ANSWERS_PER_RUN):
        actions = reorderings.another(random) if reorderings else None
        if actions is None:
            return
        if tuple(actions) in tried:
            continue
        tried.add(tuple(actions))
        following = Following(actions)
        run = bench.run(run.setting, following)
        yield Trial("z3", bench, run, following.followed)
        if following.followed < len(actions):
            # Vertex code did something else in the new order, so these are other events.
            reorderings = _encode(bench, run, fixed)


def _encode(bench: Bench, run: Run, fixed: int) -> Reorderings | None:
    actions = [move for move in run.schedule.moves if isinstance(move, Action)]
    try:
        recording = Recording(bench.model(run.setting), actions[: fixed + WINDOW])
    except Exception:
        return None  # The model cannot run this flow. Saying why is for the conformance monitor.
    return Reorderings(recording, fixed)
