"""The runtime's own form of times and pointstamps, and its own path arithmetic.

These are plain tuples, which hash, sort and pickle several times faster than named ones.
"""

from pointstamp_spec.graph import Crossing
from pointstamp_spec.plan import Plan

Counters = tuple[int, ...]

Stamp = tuple[int, Counters]
"""A time: an epoch and its loop counters. Python's order on these extends the partial order."""

Point = tuple[Stamp, int]
"""A pointstamp: a time and the number of a location."""

Changes = list[tuple[Point, int]]

# Finding a member in its enum takes as long as the rest of `along`.
_INGRESS, _EGRESS = Crossing.INGRESS, Crossing.EGRESS


def along(crossings: tuple[Crossing, ...], stamp: Stamp) -> Stamp:
    """The time with which something arrives, if it was sent at `stamp` over `crossings`."""
    epoch, counters = stamp
    for crossing in crossings:
        if crossing is _INGRESS:
            counters = (*counters, 0)
        elif crossing is _EGRESS:
            counters = counters[:-1]
        else:
            counters = (*counters[:-1], counters[-1] + 1)
    return epoch, counters


class Locations:
    """Numbers for the ports of a plan, the same on every worker, and the steps between them."""

    def __init__(self, plan: Plan) -> None:
        self.inputs: dict[str, range] = {}
        self.outputs: dict[str, range] = {}
        self.stage_of: list[str] = []
        for stage in plan.stages.values():
            self.inputs[stage.name] = self._allocate(stage.name, stage.inputs)
            self.outputs[stage.name] = self._allocate(stage.name, stage.outputs)

        self.successors: list[list[tuple[int, tuple[Crossing, ...]]]] = [[] for _ in self.stage_of]
        """For each port, the next input ports downstream, and what is crossed on the way."""
        for edge in plan.edges.values():
            name, port = edge.source
            target = self.inputs[edge.target.node][edge.target.number]
            for source in (self.outputs[name][port], *self.inputs[name]):
                self.successors[source].append((target, edge.crossings))

    def _allocate(self, stage: str, ports: int) -> range:
        first = len(self.stage_of)
        self.stage_of += [stage] * ports
        return range(first, first + ports)
