"""The tracker under counts that no small run reaches, beside the specification's frontiers."""

from collections import Counter
from functools import cache
from random import Random
from typing import ClassVar

import pointstamp as ps
from pointstamp.progress.stamps import Changes, Locations
from pointstamp.progress.tracker import Tracker
from pointstamp_checker.drills.drill import Drill
from pointstamp_checker.suite import generated
from pointstamp_spec.could_result_in import CouldResultIn
from pointstamp_spec.pointstamps import Location, Pointstamp
from pointstamp_spec.program import Program
from pointstamp_spec.properties import CONFORMANCE
from pointstamp_spec.time import Time

_SPAN = 7


def nested_loops() -> ps.Dataflow:
    return generated.build('[["loop", [["loop", [["loop", []]]], ["fork", [["hold"]]]]]]')


@cache
def _order() -> CouldResultIn:
    return CouldResultIn(nested_loops().plan())


class FrontierDrill(Drill):
    judges = CONFORMANCE
    operations: ClassVar = {"add": 2, "add_staircase": 1, "retire": 3, "retire_least": 3}

    def __init__(self, program: Program) -> None:
        super().__init__(program)
        self._order = _order()
        self._locations = Locations(self._order.plan)
        self._tracker = Tracker(self._locations)
        self._counts: Counter[Pointstamp] = Counter()
        self._frontiers: dict[Location, frozenset[Time]] = {}

    def add(self, random: Random) -> None:
        location = self._location(random)
        points = [self._point(location, random.randrange(_SPAN), random) for _ in range(4)]
        self._apply([(point, random.choice([1, 1, 2, -1])) for point in points])

    def add_staircase(self, random: Random) -> None:
        """Later epochs in earlier rounds, so that many of the times are incomparable."""
        location = self._location(random)
        epochs = random.sample(range(_SPAN), 5)
        self._apply([(self._point(location, e, random, _SPAN - e), 1) for e in epochs])

    def retire(self, random: Random) -> None:
        counted = [(point, -count) for point, count in self._counts.items() if count]
        self._apply(random.sample(counted, min(len(counted), random.randint(1, 3))))

    def retire_least(self, random: Random) -> None:
        active = +self._counts
        least = [p for p in active if not any(p != q and self._order.holds(q, p) for q in active)]
        self._apply([(random.choice(least), -1)] if least else [])

    def finish(self, random: Random) -> None:
        self._apply([(point, -count) for point, count in self._counts.items()])

    def _location(self, random: Random) -> Location:
        crowded = [point.location for point in +self._counts]
        return random.choice(
            crowded if crowded and random.random() < 0.6 else self._order.locations
        )

    def _point(
        self, location: Location, epoch: int, random: Random, outer: int | None = None
    ) -> Pointstamp:
        depth = self._order.plan.stages[location.stage].depth
        counters = [outer or random.randrange(_SPAN), random.randrange(2), random.randrange(2)]
        return Pointstamp(location, Time(epoch, tuple(counters[:depth])))

    def _number(self, location: Location) -> int:
        ports = self._locations.inputs if location.side == "in" else self._locations.outputs
        return ports[location.stage][location.port]

    def _apply(self, changes: list[tuple[Pointstamp, int]]) -> None:
        self.tell(", ".join(f"{change:+} for {point}" for point, change in changes))
        numbered: Changes = []
        for point, change in changes:
            self._counts[point] += change
            stamp = point.time.epoch, point.time.counters
            numbered.append(((stamp, self._number(point.location)), change))
        moved = self._tracker.apply(numbered)
        self.require_equal(self._tracker.is_empty, not any(self._counts.values()), "emptiness")
        active = list(+self._counts)
        for location in (each for each in self._order.locations if each.side == "in"):
            frontier, port = self._order.frontier(active, location), self._number(location)
            least = [Time(*stamp) for stamp in self._tracker.frontiers[port].least]
            self.require_equal(Counter(least), Counter(frontier), "frontier")
            if frontier != self._frontiers.get(location, frozenset()):
                self.require(port in moved, "unreported", f"{location} moved, and was not named.")
            self._frontiers[location] = frontier
