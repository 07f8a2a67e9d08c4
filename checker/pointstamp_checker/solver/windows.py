"""Places in long runs, from which Z3 takes over for a few steps."""

from random import Random
from typing import NamedTuple

from pointstamp_checker.solver.space import Position, Space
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


def random_window(space: Space, length: int, crashes: int, random: Random) -> Window:
    """A point of a random schedule. The crashes that have not happened by then are left for Z3."""
    recovers = Crash in space.model.rules
    origin = space.origin(random.randint(0, crashes), random.randint(0, 2) if recovers else 0)
    strides = space.walk(origin, length * (3 if recovers else 2) // 2, random)
    strides = strides[: random.randint(0, max(len(strides) - WINDOW // 2, 0))]
    approach = tuple(stride.action for stride in strides)
    state = strides[-1].after.state if strides else origin.state
    crashes -= sum(isinstance(action, Crash) for action in approach)
    return Window(approach, Position(state, crashes, int(recovers)))
