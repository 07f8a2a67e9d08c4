"""Choosing steps for the user."""

from collections.abc import Callable
from random import Random

from pointstamp_checker.choosers import Fair
from pointstamp_checker.explorer.frames import Frame, Move
from pointstamp_checker.explorer.tree import Tree
from pointstamp_spec.actions import Crash

Choose = Callable[[Frame], Move]

_CHANCE_OF_A_CHECKPOINT = 1 / 15
_CHANCE_OF_A_CRASH = 1 / 30


def play(tree: Tree, choose: Choose, steps: int) -> int:
    """Stops early at the end of the run, or at a new violation. Returns the steps taken."""
    for taken in range(steps):
        if not tree.frame.enabled or (taken and tree.frame.violates):
            return taken
        tree.take(choose(tree.frame))
    return steps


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
