"""When two schedules are the same but for the order of steps that do not affect each other.

Two actions are *dependent* if one process takes both, or if one writes a cell that the other
reads or writes, unless both use that cell only as the two ends of a queue. Two schedules are
*equivalent* if they have the same steps, and each dependent pair is in the same order in both.
"""

import hashlib
from collections.abc import Iterable
from functools import cache

from pointstamp_checker.solver.footprints import Footprint, footprint
from pointstamp_model import Model
from pointstamp_spec.actions import SUPERVISOR, Action, Crash, Start

CRASH = Crash(SUPERVISOR)
"""Stands for every crash, since the rule is the same whoever dies."""


class Equivalence:
    def __init__(self, model: Model) -> None:
        self._model = model
        self._footprints: dict[Action, Footprint] = {}
        self.are_dependent = cache(self._are_dependent)

    def class_of(self, schedule: Iterable[Action]) -> bytes:
        """A digest that is the same for equivalent schedules, and for no others.

        It lists each step with the length of the longest chain of dependent steps up to it.
        """
        depths: dict[Action, int] = {}
        steps = []
        for action in (CRASH if isinstance(each, Crash) else each for each in schedule):
            earlier = [d for other, d in depths.items() if self.are_dependent(action, other)]
            depths[action] = max(earlier, default=0) + 1
            steps.append((depths[action], str(action)))
        return hashlib.blake2b(repr(sorted(steps)).encode(), digest_size=16).digest()

    def _are_dependent(self, one: Action, other: Action) -> bool:
        # No step may come between a recovery and the starts that follow it.
        if one.worker == other.worker or {type(one), type(other)} & {Start, Crash}:
            return True
        first, second = self._footprint(one), self._footprint(other)
        shared = first.writes & (second.reads | second.writes) | second.writes & first.reads
        return bool(shared - (first.queues & second.queues))

    def _footprint(self, action: Action) -> Footprint:
        if action not in self._footprints:
            rule = self._model.rules[type(action)]
            self._footprints[action] = footprint(rule, action, self._model.program.workers)
        return self._footprints[action]


def rank(action: Action) -> tuple[int, str]:
    """Of a class's schedules, the one that stands for it is the first in this dictionary order."""
    return action.worker, str(action)
