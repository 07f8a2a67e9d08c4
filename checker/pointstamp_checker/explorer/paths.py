"""Which pointstamps could result in a time at a vertex, and along which paths."""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from functools import lru_cache

import networkx as nx

from pointstamp_checker.explorer.views import HopView, PointView
from pointstamp_model import Model
from pointstamp_spec.graph import Port
from pointstamp_spec.pointstamps import Location, Pointstamp
from pointstamp_spec.summary import Summary
from pointstamp_spec.time import Time

_REMEMBERED = 1 << 15


@lru_cache(_REMEMBERED)
def point_view(point: Pointstamp) -> PointView:
    (stage, side, port), time = point
    return PointView(stage=stage, side=side, port=port, time=str(time), text=str(point))


class Paths:
    """The ways from a pointstamp to a vertex, in one model's plan."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self._order, self._plan = model.order, model.program.plan
        graph: nx.DiGraph[str] = nx.DiGraph()
        graph.add_edges_from((e.source.node, e.target.node) for e in self._plan.edges.values())
        self._distances: dict[str, dict[str, int]] = dict(nx.all_pairs_shortest_path_length(graph))
        self.distance = lru_cache(_REMEMBERED)(self._distance)
        self.path = lru_cache(_REMEMBERED)(self._path)
        # Sets of numbers are far quicker to intersect than sets of pointstamps.
        self._numbers: dict[Pointstamp, int] = {}
        self._asked: defaultdict[tuple[str, Time], set[int]] = defaultdict(set)
        self._reaching: defaultdict[tuple[str, Time], set[int]] = defaultdict(set)

    def numbered(self, points: Iterable[Pointstamp]) -> dict[int, Pointstamp]:
        return {self._numbers.setdefault(each, len(self._numbers)): each for each in points}

    def reaching(self, causes: dict[int, Pointstamp], stage: str, time: Time) -> set[int]:
        """Those of the numbered causes that could result in this time at an input of the stage."""
        asked, reaching = self._asked[stage, time], self._reaching[stage, time]
        new = causes.keys() - asked
        reaching.update(n for n in new if self._distance(causes[n], stage, time) is not None)
        asked.update(new)
        return reaching & causes.keys()

    def _distance(self, cause: Pointstamp, stage: str, time: Time) -> int | None:
        """About how many edges away it is. None if it could not result in this time there."""
        edges = self._distances[cause.location.stage].get(stage)
        if edges is None or cause.time.epoch > time.epoch:
            return None
        ports = self._order.inputs(stage)
        return edges if any(self._order(cause, Pointstamp(port, time)) for port in ports) else None

    def _path(self, cause: Pointstamp, stage: str, time: Time) -> list[HopView]:
        """A shortest one among those that arrive in time."""
        ways: deque[list[tuple[Pointstamp, str | None]]] = deque([[(cause, None)]])
        seen = {cause}
        while True:
            way = ways.popleft()
            point, _ = way[-1]
            if point.location[:2] == (stage, "in") and point.time <= time:
                return [{**point_view(each), "edge": edge} for each, edge in way]
            for onward, edge in self._hops(point):
                if onward not in seen and self.distance(onward, stage, time) is not None:
                    seen.add(onward)
                    ways.append([*way, (onward, edge)])

    def _hops(self, point: Pointstamp) -> Iterator[tuple[Pointstamp, str | None]]:
        (stage, side, port), time = point
        if side == "in":
            yield from ((Pointstamp(each, time), None) for each in self._order.outputs(stage))
            return
        for edge in self._plan.edges_from(Port(stage, port)):
            arrival = Summary(len(time.counters)).through(edge.crossings).apply(time)
            target = Location(edge.target.node, "in", edge.target.number)
            yield Pointstamp(target, arrival), edge.name
