"""Counts of times, with the least of those that are present kept up to date."""

import math
from bisect import bisect_left, bisect_right, insort
from collections.abc import Sequence
from operator import itemgetter

from pointstamp.progress.stamps import Counters, Stamp

_counters_of = itemgetter(1)


class CountedAntichain:
    """A time is present while its count is positive.

    The least times form a staircase: in order of counters, their epochs fall. So a time's place
    on it is found by bisection, and a change repairs only the steps next to it.

    >>> times = CountedAntichain()
    >>> times.update((1, (0,)), +1), times.update((0, (3,)), +1), times.update((2, (3,)), +1)
    ([((1, (0,)), 1)], [((0, (3,)), 1)], ())
    >>> times.least
    [(1, (0,)), (0, (3,))]
    """

    __slots__ = ("_all_epochs", "_counters", "_counts", "_epochs", "least")

    def __init__(self) -> None:
        self.least: list[Stamp] = []
        self._counts: dict[Stamp, int] = {}
        # The present times: their different counters in order, and for each its epochs in order.
        self._counters: list[Counters] = []
        self._epochs: dict[Counters, list[int]] = {}
        self._all_epochs: list[int] = []

    def covers(self, stamp: Stamp) -> bool:
        """Whether a time at or before `stamp` is present."""
        least = self.least
        if len(least) == 1:  # As it is unless epochs overlap in a loop.
            epoch, counters = least[0]
            return epoch <= stamp[0] and counters <= stamp[1]
        steps = bisect_right(least, stamp[1], key=_counters_of)
        return steps > 0 and least[steps - 1][0] <= stamp[0]

    def count(self, stamp: Stamp) -> int:
        return self._counts.get(stamp, 0)

    def update(self, stamp: Stamp, change: int) -> Sequence[tuple[Stamp, int]]:
        """Change a count. Returns the times that joined (+1) and left (-1) the least ones."""
        before = self._counts.pop(stamp, 0)
        after = before + change
        if after:
            self._counts[stamp] = after
        if before <= 0 < after:
            return self._add(stamp)
        if after <= 0 < before:
            return self._remove(stamp)
        return ()

    def _add(self, stamp: Stamp) -> Sequence[tuple[Stamp, int]]:
        epoch, counters = stamp
        insort(self._all_epochs, epoch)
        if counters in self._epochs:
            insort(self._epochs[counters], epoch)
        else:
            self._epochs[counters] = [epoch]
            insort(self._counters, counters)
        least = self.least
        if not least:
            least.append(stamp)
            return [(stamp, +1)]
        if self.covers(stamp):
            return ()
        changes = [(stamp, +1)]
        start = end = bisect_left(least, counters, key=_counters_of)
        while end < len(least) and least[end][0] >= epoch:
            changes.append((least[end], -1))
            end += 1
        least[start:end] = [stamp]
        return changes

    def _remove(self, stamp: Stamp) -> Sequence[tuple[Stamp, int]]:
        epoch, counters = stamp
        del self._all_epochs[bisect_left(self._all_epochs, epoch)]
        epochs = self._epochs[counters]
        del epochs[bisect_left(epochs, epoch)]
        if not epochs:
            del self._epochs[counters]
            del self._counters[bisect_left(self._counters, counters)]
        if not self._epochs:
            self.least.clear()
            return [(stamp, -1)]
        least = self.least
        step = bisect_left(least, counters, key=_counters_of) if len(least) > 1 else 0
        if step == len(least) or least[step] != stamp:
            return ()
        least[step : step + 1] = uncovered = self._uncovered_by(step)
        changes = [(stamp, -1)]
        for other in uncovered:
            changes.append((other, +1))
        return changes

    def _uncovered_by(self, step: int) -> list[Stamp]:
        """The times that become least when this step of the staircase goes."""
        least, counters, epochs = self.least, self._counters, self._all_epochs
        lowest_epoch = least[step - 1][0] if step else math.inf
        start = bisect_left(counters, least[step][1])
        end = bisect_left(counters, least[step + 1][1]) if step + 1 < len(least) else len(counters)
        uncovered = []
        for index in range(start, end):
            epoch = self._epochs[counters[index]][0]
            if epoch < lowest_epoch:
                lowest_epoch = epoch
                uncovered.append((epoch, counters[index]))
                # Any epoch before the step's would have been a step already.
                if bisect_left(epochs, epoch) == bisect_left(epochs, least[step][0]):
                    break
        return uncovered
