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
    """Takes the listed moves, up to the first that is not enabled.

    It then repeats the last `cycle` of them, for as long as that is fair to every other move.
    """

    def __init__(self, moves: Sequence[Move], cycle: int = 0) -> None:
        self._moves = moves
        self._cycle = moves[len(moves) - cycle :]
        self._repeated = 0
        self._passed_over: set[Move] = set()
        self.followed = 0
        self.alternatives: list[Move] = []
        """What was enabled where a listed move was not."""

    def __call__(self, enabled: Sequence[Move]) -> Move | None:
        if self.followed == len(self._moves):
            return self._go_round(enabled) if self._cycle else None
        if not _is_open(self._moves[self.followed], enabled):
            self.alternatives = list(enabled)
            return None
        self.followed += 1
        return self._moves[self.followed - 1]

    def _go_round(self, enabled: Sequence[Move]) -> Move | None:
        position = self._repeated % len(self._cycle)
        if position == 0:
            if self._passed_over:
                return None
            self._passed_over = set(enabled) - set(self._cycle)
        self._passed_over &= set(enabled)
        self._repeated += 1
        return self._cycle[position] if self._cycle[position] in enabled else None


class Skipping:
    """Takes the listed moves, and leaves out those that are not enabled when their turn comes."""

    def __init__(self, moves: Sequence[Move]) -> None:
        self._moves = iter(moves)

    def __call__(self, enabled: Sequence[Move]) -> Move | None:
        return next((move for move in self._moves if _is_open(move, enabled)), None)


def _is_open(move: Move, enabled: Sequence[Move]) -> bool:
    return move in enabled or isinstance(move, Disturbance)
