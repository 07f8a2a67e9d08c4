"""One worker's view of the pointstamp counts, and the frontiers that follow from it."""

from heapq import heapify, heappop, heappush

from pointstamp.progress.counted_antichain import CountedAntichain
from pointstamp.progress.stamps import Changes, Locations, Point, along


class Tracker:
    """Keeps every location's frontier by propagating only what changes.

    Each location counts the reasons why a time could still appear there: a positive count of
    its own, or that time in the frontier of a location one step upstream.
    """

    def __init__(self, locations: Locations) -> None:
        self._successors = locations.successors
        self._view: dict[Point, int] = {}
        self.frontiers = [CountedAntichain() for _ in locations.successors]

    @property
    def is_empty(self) -> bool:
        """Whether every count is zero. No work then exists on any worker."""
        return not self._view

    def apply(self, changes: Changes) -> set[int]:
        """Add changes to the view. Returns the locations whose frontier may have moved."""
        reasons: dict[Point, int] = {}
        for point, change in changes:
            before = self._view.pop(point, 0)
            after = before + change
            if after:
                self._view[point] = after
            # A negative count must not cancel a positive one elsewhere, so only signs propagate.
            if (before > 0) != (after > 0):
                reasons[point] = reasons.get(point, 0) + (1 if after > 0 else -1)
        return self._propagate(reasons)

    def _propagate(self, pending: dict[Point, int]) -> set[int]:
        # Earlier times go first. A withdrawn time then catches up with its own echo from the
        # feedback edge, where in another order the two would chase each other round for ever.
        worklist = list(pending)
        heapify(worklist)
        moved = set()
        while worklist:
            stamp, location = point = heappop(worklist)
            reasons = pending.pop(point)
            if not reasons:
                continue
            for least, change in self.frontiers[location].update(stamp, reasons):
                moved.add(location)
                for successor, crossings in self._successors[location]:
                    point = (along(crossings, least) if crossings else least, successor)
                    if point in pending:
                        pending[point] += change
                    else:
                        pending[point] = change
                        heappush(worklist, point)
        return moved
