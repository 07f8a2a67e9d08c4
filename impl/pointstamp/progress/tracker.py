"""One worker's view of the pointstamp counts, and the frontiers that follow from it."""

from heapq import heapify, heappop, heappush

from pointstamp.progress.counted_antichain import CountedAntichain
from pointstamp.progress.stamps import Changes, Locations, Point, along


class Tracker:
    """Keeps every input port's frontier by propagating only what changes.

    Each input port counts the reasons why a time could still appear there: a positive count of
    its own, a capability that leads to it, or the frontier of an input port one stage upstream.
    """

    def __init__(self, locations: Locations) -> None:
        self._locations = locations
        self._successors = locations.successors
        self._view: dict[Point, int] = {}
        inputs = [port for ports in locations.inputs.values() for port in ports]
        self.frontiers = {port: CountedAntichain() for port in inputs}

    @property
    def is_empty(self) -> bool:
        """Whether every count is zero. No work then exists on any worker."""
        return not self._view

    def is_preceded(self, point: Point) -> bool:
        """Whether the frontiers show another pointstamp that could result in this one."""
        stamp, location = point
        frontier = self.frontiers.get(location)
        if frontier is None:
            ports = self._locations.inputs[self._locations.stage_of[location]]
            return any(self.frontiers[port].covers(stamp) for port in ports)
        if stamp not in frontier.least:
            return frontier.covers(stamp)
        own_reasons = int(self._view.get(point, 0) > 0)
        return frontier.count(stamp) > own_reasons

    def apply(self, changes: Changes) -> set[int]:
        """Add changes to the view. Returns the input ports whose frontier may have moved."""
        reasons: dict[Point, int] = {}
        for point, change in changes:
            before = self._view.pop(point, 0)
            after = before + change
            if after:
                self._view[point] = after
            # A negative count must not cancel a positive one elsewhere, so only signs propagate.
            sign = (after > 0) - (before > 0)
            if not sign:
                continue
            stamp, location = point
            if location in self.frontiers:
                reasons[point] = reasons.get(point, 0) + sign
                continue
            for successor, crossings in self._successors[location]:
                point = (along(crossings, stamp) if crossings else stamp, successor)
                reasons[point] = reasons.get(point, 0) + sign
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
