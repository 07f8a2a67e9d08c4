"""The order under which differences add up, and how it sits inside the engine's order of times.

A change happens in an epoch and at some *rounds*, one for each enclosing loop. A collection holds,
at given rounds, the sum of the changes at all rounds that `precede` them: those that are no later
in any loop. That is the product order. Each round of an inner loop thereby starts from its own
past in the outer loop's previous round, and computes only how it differs.

The engine notifies in lexicographic order, which refines the product order, so all that precedes a
time has been seen by then. But it says nothing for sure about what follows: (0, 5) is over at
(1, 0), yet counts at (1, 5) and not at (1, 4). So rounds are never merged.

Epochs are. Each outermost loop sits in one more, which never goes round and whose counter is the
epoch. That puts all of one epoch before all of the next. To an operator, every change that it has
kept is then of this epoch or an earlier one, and there is no need to remember which.
"""

from collections.abc import Iterable, Iterator, Sequence
from operator import le
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

import pointstamp as ps
from pointstamp.incremental.changes import Columns

Rounds: TypeAlias = tuple[int, ...]
RoundColumns: TypeAlias = Sequence[NDArray[np.int64]]
"""The rounds of many changes: one array for each loop."""


def rounds_of(time: ps.Time) -> Rounds:
    return time.counters[1:]


def time_at(epoch: int, rounds: Rounds) -> ps.Time:
    """The engine's time for these rounds of an epoch.

    >>> time_at(0, (9,)) <= time_at(1, (0,))
    True
    """
    return ps.Time(epoch, (epoch, *rounds) if rounds else ())


def end_of_epoch(epoch: int, depth: int) -> ps.Time:
    """A time that is after all the rounds of an epoch, and before all those of the next.

    >>> time_at(0, (9,)) <= end_of_epoch(0, 1) <= time_at(1, (0,))
    True
    """
    return ps.Time(epoch, (epoch + 1, *[0] * depth) if depth else ())


def open_epoch(time: ps.Time) -> int:
    """The first epoch that is not over when this time is.

    >>> open_epoch(time_at(4, (9,))), open_epoch(end_of_epoch(4, 1)), open_epoch(time_at(4, ()))
    (4, 5, 5)
    """
    return time.counters[0] if time.counters else time.epoch + 1


def precedes(earlier: Rounds, later: Rounds) -> bool:
    """The product order.

    >>> precedes((0, 5), (1, 5)), precedes((0, 5), (1, 4))
    (True, False)
    """
    return all(map(le, earlier, later))


def least_upper_bound(first: Rounds, second: Rounds) -> Rounds:
    """The first rounds at which changes at both have taken effect.

    >>> least_upper_bound((0, 5), (1, 4))
    (1, 5)
    """
    return tuple(map(max, first, second))


def earliest(candidates: Iterable[Rounds]) -> list[Rounds]:
    """Those that no other precedes.

    >>> earliest([(1, 5), (2, 0), (1, 4)])
    [(1, 4), (2, 0)]
    """
    found: list[Rounds] = []
    for rounds in sorted(candidates):
        if not any(precedes(other, rounds) for other in found):
            found.append(rounds)
    return found


def which_precede(columns: RoundColumns, rounds: Rounds, length: int) -> NDArray[np.bool_]:
    """`precedes`, for each of `length` changes."""
    mask = np.ones(length, np.bool_)
    for column, bound in zip(columns, rounds, strict=True):
        mask &= column <= bound
    return mask


def least_upper_bounds(columns: RoundColumns, rounds: Rounds) -> RoundColumns:
    return [np.maximum(column, bound) for column, bound in zip(columns, rounds, strict=True)]


def by_rounds(batch: Columns, columns: RoundColumns) -> Iterator[tuple[Rounds, Columns]]:
    """The batch in parts, each with the rounds that its rows have in common."""
    if not len(batch):
        return
    starts = [0]
    if any(column.min() != column.max() for column in columns):
        order = np.lexsort(tuple(reversed(columns)))
        batch, columns = batch.take(order), [column[order] for column in columns]
        steps = np.logical_or.reduce([column[1:] != column[:-1] for column in columns])
        starts += (np.flatnonzero(steps) + 1).tolist()
    for start, end in zip(starts, [*starts[1:], len(batch)], strict=True):
        yield tuple(int(column[start]) for column in columns), batch[start:end]
