"""What holds each frontier back."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache

from pointstamp.monitoring.reports import CoreReport, Place, least
from pointstamp.monitoring.sample import Frontier, Holder, HolderKind
from pointstamp.progress.stamps import Locations
from pointstamp.progress.tracker import Tracker
from pointstamp_spec.plan import Plan
from pointstamp_spec.time import Time


class Explainer:
    """A pointstamp holds a frontier if, were it the only one, they would have a time in common."""

    def __init__(self, plan: Plan) -> None:
        self._locations = Locations(plan)
        self._results = lru_cache(maxsize=1024)(self._results_alone)

    def frontiers(self, reports: Sequence[CoreReport]) -> list[Frontier]:
        """`reports` has one for every worker."""
        believed = dict.fromkeys(place for report in reports for place in report.view)
        known = _holders(reports)
        held = self._by_result([each for each in known if each.kind != "unannounced"])
        retired = self._by_result([each for each in known if each.kind == "unannounced"])
        unseen = self._by_result([Holder("in-transit", *place, []) for place in believed])
        frontiers = []
        for stage, ports in self._locations.inputs.items():
            for port in range(len(ports)):
                times = least(time for each in reports for time in each.frontiers[stage][port])
                holders: list[Holder] = []
                for result in (Place(stage, port, time) for time in times):
                    found = held.get(result) or retired.get(result) or unseen.get(result, [])
                    holders += [holder for holder in found if holder not in holders]
                frontiers.append(Frontier(stage, port, times, holders))
        return frontiers

    def _by_result(self, holders: list[Holder]) -> dict[Place, list[Holder]]:
        by_result: dict[Place, list[Holder]] = {}
        for holder in holders:
            for result in self._results(Place(holder.stage, holder.port, holder.time)):
                by_result.setdefault(result, []).append(holder)
        return by_result

    def _results_alone(self, place: Place) -> list[Place]:
        """The least times that a pointstamp could result in, at every input port."""
        locations, stamp = self._locations, (place.time.epoch, place.time.counters)
        sources = locations.outputs[place.stage]
        if place.port is not None:
            sources = locations.inputs[place.stage][place.port : place.port + 1]
        tracker = Tracker(locations)
        reached = tracker.apply([((stamp, source), +1) for source in sources])
        return [result for port in reached for result in self._places_on(tracker, port)]

    def _places_on(self, tracker: Tracker, location: int) -> Iterator[Place]:
        stage = self._locations.stage_of[location]
        port = self._locations.inputs[stage].index(location)
        return (Place(stage, port, Time(*stamp)) for stamp in tracker.frontiers[location].least)


def _holders(reports: Sequence[CoreReport]) -> list[Holder]:
    """What several workers hold alike is one holder."""
    holders: dict[tuple[HolderKind, Place], Holder] = {}
    for worker, report in enumerate(reports):
        for kind, place, messages, records in report.holdings:
            before = holders.get((kind, place)) or Holder(kind, *place, [])
            holders[kind, place] = replace(
                before,
                workers=sorted({*before.workers, worker}),
                messages=before.messages + messages,
                records=before.records + records,
            )
    return list(holders.values())
