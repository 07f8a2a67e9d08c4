"""The stages of a plan that have a low watermark, and the events that they send."""

from collections.abc import Hashable, Iterable
from enum import Enum
from functools import partial
from typing import Any, NamedTuple

from pointstamp.dataflow.planner import vertex_class
from pointstamp.eventtime.injector import EVENTS, REPORTS, Injector, Timing
from pointstamp.eventtime.reports import EpochVertex, Operator
from pointstamp.eventtime.timeline import BEGINNING, END, Timeline
from pointstamp_checker.event_time.rows import EventRow
from pointstamp_spec.plan import Plan


class Kind(Enum):
    INJECTOR = "judges an input's records"
    MERGE = "brings streams together"
    OPERATOR = "takes one stream"

    def sends_events_at(self, port: int) -> bool:
        return port != REPORTS if self is Kind.OPERATOR else port == EVENTS


class Timed(NamedTuple):
    """The times of an event."""

    position: int
    timestamp: int


def kinds_of(plan: Plan) -> dict[str, Kind]:
    kinds = {}
    for name, stage in plan.stages.items():
        built = vertex_class(stage.factory)
        if built and issubclass(built, Injector):
            kinds[name] = Kind.INJECTOR
        elif built and issubclass(built, EpochVertex):
            kinds[name] = Kind.OPERATOR if issubclass(built, Operator) else Kind.MERGE
    return kinds


def timings_of(plan: Plan) -> dict[str, Timing]:
    """How each input was declared, by the name of its injector."""
    timings = {}
    for name, kind in kinds_of(plan).items():
        factory = plan.stages[name].factory
        if kind is Kind.INJECTOR and isinstance(factory, partial):
            timings[name] = factory.args[0]
    return timings


def times_in(records: Iterable[Hashable]) -> list[Timed]:
    """Of those snapshots that are events. An operator may also pass on partial results."""
    times = []
    record: Any
    for record in records:
        match record:
            case EventRow():
                times.append(Timed(record.position, record.timestamp))
            case (int(position), _, int(timestamp), _, _):
                times.append(Timed(position, timestamp))
    return times


def shown(instant: int, timeline: Timeline) -> str:
    if instant in (BEGINNING, END):
        return "the beginning" if instant == BEGINNING else "the end"
    return str(timeline.timestamp(instant))
