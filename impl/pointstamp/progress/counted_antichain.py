"""Counts of times, with the least of those that are present kept up to date."""

from bisect import bisect_left, insort
from collections.abc import Sequence

from pointstamp.progress.stamps import Counters, Stamp


class CountedAntichain:
    """A time is present while its count is positive.

    An update costs in proportion to the number of different loop counters that are present,
    however many epochs are.

    >>> times = CountedAntichain()
    >>> times.update((1, (0,)), +1), times.update((0, (3,)), +1), times.update((2, (3,)), +1)
    ([((1, (0,)), 1)], [((0, (3,)), 1)], ())
    >>> times.least
    [(1, (0,)), (0, (3,))]
    """

    __slots__ = ("_counts", "_epochs", "least")

    def __init__(self) -> None:
        self.least: list[Stamp] = []
        self._counts: dict[Stamp, int] = {}
        self._epochs: dict[Counters, list[int]] = {}

    def covers(self, stamp: Stamp) -> bool:
        """Whether a time at or before `stamp` is present."""
        epoch, counters = stamp
        for least_epoch, least_counters in self.least:
            if least_epoch <= epoch and least_counters <= counters:
                return True
        return False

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
        insort(self._epochs.setdefault(counters, []), epoch)
        if not self.least:
            self.least = [stamp]
            return [(stamp, +1)]
        if self.covers(stamp):
            return ()
        before, self.least = self.least, self._find_least()
        return [(stamp, +1)] + [(other, -1) for other in before if other not in self.least]

    def _remove(self, stamp: Stamp) -> Sequence[tuple[Stamp, int]]:
        epoch, counters = stamp
        epochs = self._epochs[counters]
        del epochs[bisect_left(epochs, epoch)]
        if not epochs:
            del self._epochs[counters]
        if not self._epochs:
            self.least = []
            return [(stamp, -1)]
        if stamp not in self.least:
            return ()
        before, self.least = self.least, self._find_least()
        return [(stamp, -1)] + [(other, +1) for other in self.least if other not in before]

    def _find_least(self) -> list[Stamp]:
        """Going up through the counters, a time is least if its epoch is the lowest so far."""
        least: list[Stamp] = []
        for counters in sorted(self._epochs):
            epoch = self._epochs[counters][0]
            if not least or epoch < least[-1][0]:
                least.append((epoch, counters))
        return least
