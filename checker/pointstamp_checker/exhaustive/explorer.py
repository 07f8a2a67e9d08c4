"""One process's share of a search: its walk, why that ended, and what it covered."""

import gc
import resource
import sys
import time
from array import array
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from enum import Enum
from random import Random
from typing import NamedTuple

from pointstamp_checker.bench import Bench
from pointstamp_checker.exhaustive.space import Space
from pointstamp_checker.exhaustive.walk import CycleError, Walk
from pointstamp_checker.moves import Move
from pointstamp_model import CopyError

_STEPS_AT_A_TIME = 100


class Ending(Enum):
    """Each value says why a search that ends so is not complete."""

    COMPLETE = ""
    FINDING = "it found a violation"
    CYCLE = "it found a cycle"
    TOO_DEEP = "an unfair schedule was longer than --max-steps"
    UNCOPYABLE = "a vertex cannot be copied"
    MEMORY = "it reached its bound on memory"
    BUDGET = "the check's time or schedules were used up"
    UNCONFIRMED = "what it found did not recur in a plain run"


class _BoundReached(BaseException):
    """This is no `Exception`, so that it is not taken for a failure of the runtime."""


class Findings(NamedTuple):
    ending: Ending | None
    moves: tuple[Move, ...]
    """The way to where it ended."""
    cycle: int
    done: "array[int]"
    degrees: "array[int]"
    unfinished: list[int]
    deepest: int
    runtime_steps: int
    taken: Counter[type[Move]]
    reached: set[str]
    situations: set[str]


class Explorer:
    def __init__(self, space: Space, bench: Bench, memory: int, random: Random | None) -> None:
        """It may take `memory` bytes more than the process has now."""
        self.space = space
        self.walk = Walk(space, random)
        self.ending: Ending | None = None
        self._bench = bench
        space.runtime.workers.after_step = self._check_bounds
        self._memory_before = _peak_memory()
        self.memory = memory
        self._lasso: tuple[tuple[Move, ...], int] | None = None

    @property
    def memory_used(self) -> int:
        return _peak_memory() - self._memory_before

    def advance(self) -> None:
        try:
            with _only_young_garbage_collected():
                self.walk.advance(_STEPS_AT_A_TIME)
                if self.walk.is_over:
                    self.ending = Ending.COMPLETE
                else:
                    self._check_bounds()
        except _BoundReached:
            pass
        except CycleError as error:
            self._lasso = error.lasso
            self.ending = Ending.FINDING if error.lasso else Ending.CYCLE
        except CopyError:
            self.ending = Ending.UNCOPYABLE
        except Exception:
            self.ending = Ending.FINDING  # A plain run of the same moves will say what it is.

    def _check_bounds(self) -> None:
        if self.walk.depth > self._bench.step_bound:
            self.ending = Ending.TOO_DEEP
        elif self.memory_used > self.memory:
            self.ending = Ending.MEMORY
        elif time.monotonic() > self._bench.conditions.deadline:
            self.ending = Ending.BUDGET
        if self.ending:
            raise _BoundReached

    def findings(self) -> Findings:
        space, walk = self.space, self.walk
        taken: Counter[type[Move]] = Counter()
        for move, transition in space.transitions.items():
            taken[type(move)] += transition.taken
        return Findings(
            self.ending,
            *(self._lasso or (walk.moves(), 0)),
            walk.keys,
            walk.degrees,
            walk.unfinished,
            walk.deepest,
            space.runtime.workers.steps,
            taken,
            space.jury.reached,
            space.model.situations if space.model else set(),
        )


@contextmanager
def _only_young_garbage_collected() -> Iterator[None]:
    """The shelves only grow, and to look through them for garbage took a third of the time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.collect(0)
            gc.enable()


def _peak_memory() -> int:
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak if sys.platform == "darwin" else peak * 1024
