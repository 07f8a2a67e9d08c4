"""The dataflow that warm workers run. It is the same for every query: plans are its records.

An epoch is a *turn*. Each worker gets an order, works until it has produced a few megabytes, and
reports. Parcels go round the loop to the worker that has their bucket, so when an epoch is complete
they have all arrived. No order is sent until then, and that bounds what is in flight.
"""

import os
import pickle
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import pyarrow as pa

from pointstamp import Dataflow, PointstampError, Stream, Time, Vertex
from pointstamp.warp.engines.inbox import Inbox
from pointstamp.warp.engines.shipping import reportable
from pointstamp.warp.processors.phases import Phase
from pointstamp.warp.processors.routes import CLIENT, EVERYONE, MIXER, Parcel
from pointstamp.warp.processors.steps import Task
from pointstamp.warp.statistics import Statistics

_TURN_BYTES = 8 << 20
_REPORTS, _EXCHANGE, _BROADCAST = range(3)


@dataclass(frozen=True)
class Begin:
    """Begin a phase. The order for the first brings them all."""

    phase: int
    shipped: bytes | None


@dataclass(frozen=True)
class Scatter:
    """Exchange what this phase sent to the mixer, because the rest of its rows were too many."""

    phase: int


class GoOn:
    """Take another turn at the same work."""


class Forget:
    """Drop what is left of the query."""


Order: TypeAlias = Begin | Scatter | GoOn | Forget


@dataclass
class Report:
    results: list[bytes] = field(default_factory=list)
    buckets: set[int] = field(default_factory=set)
    """Where it has sent parcels in this turn."""
    has_more: bool = False
    statistics: Statistics | None = None
    error: PointstampError | None = None


class Server(Vertex):
    """Port 0 has orders. The others have parcels, as (bucket, phase, packed batch)."""

    def __init__(self) -> None:
        self._inbox = Inbox()
        self._phases: Sequence[Phase] = ()
        self._phase = 0
        self._parcels: Iterator[Parcel] = iter(())
        self._statistics = Statistics()

    def on_start(self, time: Time) -> None:
        # Arrow's own allocator keeps some 80 MB of what a scan has freed, in every warm worker.
        if "ARROW_DEFAULT_MEMORY_POOL" not in os.environ:
            pa.set_memory_pool(pa.system_memory_pool())

    def on_recv(self, port: int, record: Any, time: Time) -> None:
        if port:
            bucket, phase, packed = record
            self._inbox.add(phase, bucket, packed)
            return
        try:
            self._obey(record)
            report = self._take_turn(time)
        except (Exception, SystemExit) as error:
            report = Report(error=reportable(error))
        self.send_by(_REPORTS, report, time)

    def _obey(self, order: Order) -> None:
        match order:
            case Begin(number, shipped):
                if shipped:
                    self._phases = pickle.loads(shipped)
                phase = self._phases[number]
                self._phase, self._statistics = number, Statistics()
                task = Task(self._inbox.take, self._statistics)
                self._parcels = phase.parcels(self._share_of(phase), task, spares_exchange=True)
            case Scatter(number):
                self._phase, self._statistics = number, Statistics()
                batches = Task(self._inbox.take, self._statistics).received(number, MIXER)
                self._parcels = self._phases[number].route.parcels(batches)
            case Forget():
                self._forget()

    def _share_of(self, phase: Phase) -> Sequence[int]:
        if phase.exchanged:
            return self._inbox.buckets(phase.exchanged[0])
        return phase.shares(self.context.workers)[self.context.worker]

    def _take_turn(self, time: Time) -> Report:
        report, size = Report(), 0
        for bucket, packed in self._parcels:
            if bucket == CLIENT:
                report.results.append(packed)
            else:
                report.buckets.add(bucket)
                port = _BROADCAST if bucket == EVERYONE else _EXCHANGE
                self.send_by(port, (bucket, self._phase, packed), time)
            size += len(packed)
            if size >= _TURN_BYTES:
                report.has_more = True
                return report
        report.statistics, self._statistics = self._statistics, Statistics()
        if self._phase == len(self._phases) - 1:
            self._forget()
        return report

    def _forget(self) -> None:
        self._inbox.close()
        self._inbox, self._phases, self._parcels = Inbox(), (), iter(())


def server_flow() -> Dataflow:
    flow = Dataflow()
    outside = flow.input("orders")
    loop = outside.loop()
    orders = loop.enter(outside)
    for_one, for_all = loop.feedback(like=orders), loop.feedback(like=orders)
    parcels = for_one.stream.exchange(lambda parcel: parcel[0]), for_all.stream.broadcast()
    outputs: Sequence[Stream[Any]] = orders.apply(Server, *parcels, outputs=3)
    for_one.connect(outputs[_EXCHANGE])
    for_all.connect(outputs[_BROADCAST])
    loop.leave(outputs[_REPORTS]).output("reports")
    return flow
