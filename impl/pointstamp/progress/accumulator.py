"""Sums the announcements of one node's workers, so that other nodes hear few, as in Naiad.

Any moment to send a sum is safe. The policy is to hold it while each of its changes is *hidden*:

- the node still holds a capability at that port, for that time or an earlier one; or
- the view shows some other pointstamp that could result in it.

Nodes cannot then wait for each other. Once all is quiet, take a minimal pointstamp at which any
node holds back a change. Every view is exact below it, so what hides it is real work. Views are
thus wrong only where real work blocks the frontiers anyway, and with no work left none is wrong.
"""

from collections import defaultdict

from pointstamp.progress.counted_antichain import CountedAntichain
from pointstamp.progress.stamps import Changes, Point
from pointstamp.progress.tracker import Tracker

Shares = tuple[tuple[int, int], ...]
"""For some workers, how many of their announcements a sum stands for."""

# A node that runs far ahead of another would otherwise build up a sum of any size.
_MOST_HELD = 256


class Accumulator:
    def __init__(self, view: Tracker) -> None:
        """`view` is that of the worker that runs this."""
        self._view = view
        self._sum: dict[Point, int] = {}
        self._shares: dict[int, int] = {}
        self._capabilities: defaultdict[int, CountedAntichain] = defaultdict(CountedAntichain)
        """What the node's own workers hold, by output port."""

    def count_capabilities(self, changes: Changes) -> None:
        """Only its holder gives up a capability, so a node knows these counts by itself."""
        for (stamp, location), change in changes:
            if location not in self._view.frontiers:
                self._capabilities[location].update(stamp, change)

    def add(self, sender: int, changes: Changes) -> None:
        """Add one whole announcement."""
        self._shares[sender] = self._shares.get(sender, 0) + 1
        self.count_capabilities(changes)
        for point, change in changes:
            if total := self._sum.pop(point, 0) + change:
                self._sum[point] = total

    def is_due(self) -> bool:
        return len(self._sum) > _MOST_HELD or not all(map(self._is_hidden, self._sum))

    def take(self) -> tuple[Changes, Shares]:
        """The whole sum. The next begins at zero."""
        taken = list(self._sum.items()), tuple(self._shares.items())
        self._sum, self._shares = {}, {}
        return taken

    def _is_hidden(self, point: Point) -> bool:
        stamp, location = point
        held = self._capabilities.get(location)
        return (held is not None and held.covers(stamp)) or self._view.is_preceded(point)
