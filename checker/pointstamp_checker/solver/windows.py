"""Places in long runs, from which Z3 takes over for a few steps."""

from random import Random
from typing import NamedTuple

from pointstamp_checker.solver.space import Position, Space, Stride
from pointstamp_checker.solver.unrolling import Actions
from pointstamp_spec.actions import Crash

WINDOW = 10
"""How many steps Z3 chooses."""

_LONGEST_APPROACH = 1_000


class Window(NamedTuple):
    approach: Actions
    origin: Position


def length_of_a_run(space: Space, random: Random) -> int:
    return len(space.walk(space.origin(), _LONGEST_APPROACH, random))


def random_run(space: Space, length: int, crashes: int, random: Random) -> list[Stride]:
    """It has up to so many crashes, and checkpoints if the rules do."""
    if Crash not in space.model.rules:
        return space.walk(space.origin(), 2 * length, random)
    origin = space.origin(random.randint(0, crashes), random.randint(0, 2))
    return space.walk(origin, 3 * length // 2 + WINDOW, random)


def window_at(space: Space, run: list[Stride], start: int, crashes: int) -> Window:
    """The crashes that have not happened by the start are left for Z3, as is one checkpoint."""
    approach = tuple(stride.action for stride in run[:start])
    state = run[start - 1].after.state if start else space.origin().state
    crashes -= sum(isinstance(action, Crash) for action in approach)
    return Window(approach, Position(state, crashes, int(Crash in space.model.rules)))


def random_window(space: Space, length: int, crashes: int, random: Random) -> Window:
    run = random_run(space, length, crashes, random)
    return window_at(space, run, random.randint(0, max(len(run) - WINDOW // 2, 0)), crashes)
