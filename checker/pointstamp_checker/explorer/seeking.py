"""Asking Z3 for a way from the current step to a goal, and taking it."""

import math
from collections.abc import Sequence

from pointstamp import InputError
from pointstamp.support.wording import counted
from pointstamp_checker.explorer.tree import Tree
from pointstamp_checker.explorer.views import SearchView
from pointstamp_checker.explorer.ways import Way, WayFinder
from pointstamp_checker.moves import Ask
from pointstamp_checker.options import selection
from pointstamp_checker.sometimes import SITUATIONS, Situation
from pointstamp_spec.actions import Action, Pause, Start


def situation_named(goal: str, seconds: float, tree: Tree) -> Situation:
    """Refuses a question that cannot be asked here."""
    selection("goal", [goal], list(SITUATIONS))
    if not isinstance(seconds, int | float) or not 0 < seconds < math.inf:
        raise InputError(f"seconds must be a number above 0, not {seconds!r:.40}")
    if tree.engine.model is None or tree.frame.without_model:
        raise InputError(f"Z3 searches the model of a flow. {tree.frame.without_model}")
    if not tree.frame.enabled:
        raise InputError("the run is over; go back to an earlier step first")
    return SITUATIONS[goal]


def seek(tree: Tree, situation: Situation, seconds: float) -> SearchView:
    model, state, goal = tree.engine.model, tree.frame.state, situation.name
    assert model is not None and state is not None
    way = WayFinder(model, state, situation, seconds).find()
    if way.bound is not None:
        limit = f" For longer ones, {way.reason}." if way.reason else ""
        text = f"Z3 proved that {goal} is reached by no {way.bound}.{limit}"
        return SearchView(goal=goal, outcome="impossible", text=text, steps=0)

    start = tree.step
    _take(tree, way.actions)
    steps = tree.step - start
    # Z3 is not taken at its word: the step must meet the situation's own condition.
    if steps and goal in tree.frame.situations:
        text = f"Reached {goal} in {counted(steps, 'step')}, {_finder(way)}. {situation.meaning}"
        return SearchView(goal=goal, outcome="reached", text=text, steps=steps)
    reason = way.reason or f"the run left the model's way after {counted(steps, 'step')}"
    text = f"It is unknown whether {goal} can be reached from step {start}: {reason}."
    return SearchView(goal=goal, outcome="unknown", text=text, steps=steps)


def _finder(way: Way) -> str:
    if way.solved == len(way.actions):
        return "found by Z3"
    return "found by a random run" + (" and, near the end, by Z3" if way.solved else "")


def _take(tree: Tree, actions: Sequence[Action]) -> None:
    for action in actions:
        if isinstance(action, Pause) and Ask() in tree.frame.disturbances:
            tree.take(Ask())
        if tree.engine.allows(tree.frame, action):
            tree.take(action)
        elif not isinstance(action, Start):  # Starts are part of the last recovery.
            return
