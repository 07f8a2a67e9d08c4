"""Choosers that hold some moves back for long, which is what deep races need."""

from collections.abc import Hashable, Sequence
from random import Random

from pointstamp_checker.choosers import UNFAIR_STEPS
from pointstamp_checker.moves import Move

_MOST_DEPTH = 4


def strand_of(move: Move) -> Hashable:
    """The moves of one kind, on one worker and one channel or stage, which happen in order."""
    place = getattr(move, "edge", None) or getattr(move, "stage", None)
    return type(move).__name__, move.worker, place, getattr(move, "sender", None)


class Prioritised:
    """Probabilistic concurrency testing (PCT), with strands for its threads.

    The enabled strand of highest priority always moves. At d - 1 random steps, the strand that is
    about to move falls below all others. With n strands and k steps, a fault that needs d events
    in order is then found with a probability of at least 1 / (n k^(d-1)).
    """

    def __init__(self, random: Random, length: int) -> None:
        """`length` is a guess at the number of steps."""
        self._random = random
        depth = random.randint(1, _MOST_DEPTH)
        self._demotions = {random.randrange(length + 1): -rank for rank in range(1, depth)}
        self._priorities: dict[Hashable, float] = {}
        self._steps = 0

    def __call__(self, enabled: Sequence[Move]) -> Move | None:
        self._steps += 1
        if self._steps > UNFAIR_STEPS:
            return None
        if self._steps in self._demotions:
            self._priorities[strand_of(self._highest(enabled))] = self._demotions[self._steps]
        return self._highest(enabled)

    def _highest(self, enabled: Sequence[Move]) -> Move:
        priorities = [self._priority(strand_of(move)) for move in enabled]
        highest = max(priorities)
        tied = [move for move, each in zip(enabled, priorities, strict=True) if each == highest]
        return self._random.choice(tied)

    def _priority(self, strand: Hashable) -> float:
        if strand not in self._priorities:
            self._priorities[strand] = self._random.random()
        return self._priorities[strand]


class Starving:
    """From some step on, one strand moves only when nothing else can. The rest is uniform."""

    def __init__(self, random: Random, length: int) -> None:
        self._random = random
        self._from = random.randrange(length // 2 + 1)
        self._starved: Hashable = None
        self._steps = 0

    def __call__(self, enabled: Sequence[Move]) -> Move | None:
        self._steps += 1
        if self._steps > UNFAIR_STEPS:
            return None
        if self._starved is None and self._steps > self._from:
            # A channel is the likeliest to be slow, and only the moves along one have a sender.
            on_channels = [move for move in enabled if hasattr(move, "sender")]
            if on_channels or self._random.random() < 0.25:
                self._starved = strand_of(self._random.choice(on_channels or enabled))
        others = [move for move in enabled if strand_of(move) != self._starved]
        return self._random.choice(others or enabled)
