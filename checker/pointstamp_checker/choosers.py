"""Choosers pick each move of a run. When one gives None, the run is finished fairly."""

from collections.abc import Callable, Sequence

from pointstamp_checker.moves import Disturbance, Move
from pointstamp_spec.actions import Flush

Chooser = Callable[[Sequence[Move]], Move | None]

UNFAIR_STEPS = 2_000
"""How long a strategy may starve a move. Termination is promised only under fairness."""


def no_preference(enabled: Sequence[Move]) -> None:
    """Leaves the whole run to the fair finish."""


def flush_late(enabled: Sequence[Move]) -> Move:
    """Announces progress only when nothing else can be done, which makes for a short run."""
    return min(enabled, key=lambda move: isinstance(move, Flush))


class Fair:
    """Takes the move that has waited longest."""

    def __init__(self) -> None:
        self._waiting: list[Move] = []

    def __call__(self, enabled: Sequence[Move]) -> Move:
        still_enabled = set(enabled)
        waited = [move for move in self._waiting if move in still_enabled]
        first, *self._waiting = dict.fromkeys([*waited, *enabled])
        return first


class Following:
    """Takes the listed moves, up to the first that is not enabled."""

    def __init__(self, moves: Sequence[Move]) -> None:
        self._moves = moves
        self.followed = 0

    def __call__(self, enabled: Sequence[Move]) -> Move | None:
        if self.followed == len(self._moves) or not _is_open(self._moves[self.followed], enabled):
            return None
        self.followed += 1
        return self._moves[self.followed - 1]


class Skipping:
    """Takes the listed moves, and leaves out those that are not enabled when their turn comes."""

    def __init__(self, moves: Sequence[Move]) -> None:
        self._moves = iter(moves)

    def __call__(self, enabled: Sequence[Move]) -> Move | None:
        return next((move for move in self._moves if _is_open(move, enabled)), None)


def _is_open(move: Move, enabled: Sequence[Move]) -> bool:
    return move in enabled or isinstance(move, Disturbance)
