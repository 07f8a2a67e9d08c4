"""The could-result-in order on pointstamps, and the frontiers that follow from it."""

from collections.abc import Iterable, Iterator
from functools import lru_cache

from pointstamp_spec.antichain import covers, minimal
from pointstamp_spec.errors import FlowError
from pointstamp_spec.graph import Crossing, Port
from pointstamp_spec.plan import Plan
from pointstamp_spec.pointstamps import Location, Pointstamp
from pointstamp_spec.summary import Summary
from pointstamp_spec.time import Time, earliest

_REMEMBERED_PAIRS = 1 << 16


class CouldResultIn:
    """Work at one pointstamp could result in work at another if a path leads there in time.

    That is, some path from the first location to the second has a summary that takes the first
    time to one no later than the second. A vertex connects each input to each output.
    """

    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.locations = [
            location for name in plan.stages for location in self.inputs(name) + self.outputs(name)
        ]
        self._summaries = {source: self._search(source) for source in self.locations}
        self.holds = lru_cache(_REMEMBERED_PAIRS)(self)
        """The same as a call, and quicker for a pair that has been asked about before."""

    def __call__(self, cause: Pointstamp, effect: Pointstamp) -> bool:
        return covers(self.arrivals(cause, effect.location), effect.time)

    def inputs(self, stage: str) -> list[Location]:
        return [Location(stage, "in", port) for port in range(self.plan.stages[stage].inputs)]

    def outputs(self, stage: str) -> list[Location]:
        return [Location(stage, "out", port) for port in range(self.plan.stages[stage].outputs)]

    def summaries(self, source: Location, target: Location) -> frozenset[Summary]:
        """The least summaries of the paths from `source` to `target`."""
        return self._summaries[source].get(target, frozenset())

    def arrivals(self, cause: Pointstamp, target: Location) -> list[Time]:
        """The earliest times at which work at `cause` could show up at `target`."""
        return [summary.apply(cause.time) for summary in self.summaries(cause.location, target)]

    def frontier(self, active: Iterable[Pointstamp], target: Location) -> frozenset[Time]:
        """The least times at which work could still show up at `target`."""
        return minimal(time for cause in active for time in self.arrivals(cause, target))

    def _search(self, source: Location) -> dict[Location, frozenset[Summary]]:
        """Extend paths until none has a lesser summary. This ends because cycles advance time."""
        depth = self.plan.stages[source.stage].depth
        least = {source: frozenset([Summary(depth)])}
        unexplored = [(source, Summary(depth))]
        while unexplored:
            location, summary = unexplored.pop()
            for successor, crossings in self._steps_from(location):
                longer = summary.through(crossings)
                if successor == source and not _advances(longer, depth):
                    raise FlowError(f"a cycle through {source.stage!r} does not advance time")
                known = least.get(successor, frozenset())
                if not covers(known, longer):
                    least[successor] = minimal([*known, longer])
                    unexplored.append((successor, longer))
        return least

    def _steps_from(self, location: Location) -> Iterator[tuple[Location, tuple[Crossing, ...]]]:
        if location.side == "in":
            for output in self.outputs(location.stage):
                yield output, ()
        else:
            for edge in self.plan.edges_from(Port(location.stage, location.port)):
                yield Location(edge.target.node, "in", edge.target.number), edge.crossings


def _advances(cycle: Summary, depth: int) -> bool:
    return Summary(depth) <= cycle and cycle.apply(earliest(depth)) != earliest(depth)
