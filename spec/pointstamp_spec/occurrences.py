"""Occurrence and precursor counts: how the Naiad paper keeps the frontier.

The rules do not use this module. It is here to show that the paper's bookkeeping and the
declarative frontier agree.
"""

from pointstamp_spec.could_result_in import CouldResultIn
from pointstamp_spec.pointstamps import Pointstamp


class OccurrenceCounts:
    """Two counts for each pointstamp.

    The *occurrence count* is how many events bear the pointstamp, which is *active* while that
    is positive. The *precursor count* is how many other active pointstamps could result in it.
    """

    def __init__(self, could_result_in: CouldResultIn) -> None:
        self._could_result_in = could_result_in
        self.occurrences: dict[Pointstamp, int] = {}
        self.precursors: dict[Pointstamp, int] = {}

    def update(self, pointstamp: Pointstamp, change: int) -> None:
        before = self.occurrences.get(pointstamp, 0)
        self.occurrences[pointstamp] = after = before + change
        if before <= 0 < after:
            self._adjust_successors(pointstamp, +1)
            self.precursors[pointstamp] = sum(
                self._could_result_in(other, pointstamp) for other in self.precursors
            )
        elif after <= 0 < before:
            del self.precursors[pointstamp]
            self._adjust_successors(pointstamp, -1)

    def frontier(self) -> frozenset[Pointstamp]:
        """The active pointstamps that have no precursor."""
        return frozenset(pointstamp for pointstamp, count in self.precursors.items() if not count)

    def _adjust_successors(self, pointstamp: Pointstamp, change: int) -> None:
        for other in self.precursors:
            if self._could_result_in(pointstamp, other):
                self.precursors[other] += change
