"""Choosing steps for the user."""

import math
import time
from collections.abc import Callable
from random import Random

from pointstamp import InputError
from pointstamp_checker.bench import LEAST_STEP_BOUND
from pointstamp_checker.choosers import Fair
from pointstamp_checker.explorer.frames import Frame, Move
from pointstamp_checker.explorer.tree import Tree
from pointstamp_spec.actions import Crash

Choose = Callable[[Frame], Move]

_CHANCE_OF_A_CHECKPOINT = 1 / 15
_CHANCE_OF_A_CRASH = 1 / 30


def play(tree: Tree, choose: Choose, steps: int, seconds: float = math.inf) -> int:
    """Stops early at the end, at a new violation, or when time is up. Returns the steps taken."""
    deadline = time.monotonic() + seconds
    for taken in range(steps):
        must_stop = tree.frame.violates or time.monotonic() > deadline
        if not tree.frame.enabled or (taken and must_stop):
            return taken
        tree.take(choose(tree.frame))
    return steps


def finish(tree: Tree, seconds: float) -> str | None:
    """Returns what is to be said if a limit stopped it."""
    if type(seconds) not in (int, float) or not seconds > 0:
        raise InputError(f"seconds must be a number above 0, not {seconds!r:.40}")
    taken = play(tree, fairly(), LEAST_STEP_BOUND, seconds)
    if not tree.frame.enabled or tree.frame.violates:
        return None
    limit = f"{taken:,} steps" if taken == LEAST_STEP_BOUND else f"{seconds:g} s"
    return f"Finish stopped here, at its limit of {limit}. The run has not ended, and may never."


def fairly() -> Choose:
    fair = Fair()
    return lambda frame: fair(frame.enabled)


def at_random(random: Random, crashes: int) -> Choose:
    """It also begins checkpoints, until it has had so many crashes."""

    def choose(frame: Frame) -> Move:
        nonlocal crashes
        if crashes > 0:
            deaths = [move for move in frame.disturbances if isinstance(move, Crash)]
            others = [move for move in frame.disturbances if move not in deaths]
            if deaths and random.random() < _CHANCE_OF_A_CRASH:
                crashes -= 1
                return random.choice(deaths)
            if others and random.random() < _CHANCE_OF_A_CHECKPOINT:
                return random.choice(others)
        return random.choice(frame.enabled)

    return choose
