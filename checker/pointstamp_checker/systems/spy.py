"""Spies, which stand between the runtime and each vertex and write down what passes."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any, cast

import pyarrow as pa

from pointstamp.batches import as_arrow
from pointstamp.dataflow.pacts import Chained, ColumnExchange
from pointstamp.errors import failure
from pointstamp.eventtime.keyed import KeyedOperator
from pointstamp.eventtime.reports import Report
from pointstamp.eventtime.timeline import BEGINNING
from pointstamp.worker.state import KeyedTable
from pointstamp_checker.event_time.pending import left_behind
from pointstamp_checker.history import (
    Event,
    LeftBehind,
    Notified,
    Received,
    Requested,
    Sent,
    Started,
)
from pointstamp_checker.snapshots import records_of
from pointstamp_checker.typesetting.values import brief
from pointstamp_spec.graph import Port, Role
from pointstamp_spec.plan import Pact, Plan, Stage, as_sent
from pointstamp_spec.time import Time
from pointstamp_spec.vertex import Batch, ColumnState, Context, KeyedState, Vertex, attach


def with_spies(plan: Plan, log: list[Event]) -> Plan:
    """The same plan, whose vertices report to `log`. Spies convert, so they see batches as sent."""
    stages = dict(plan.stages)
    for name, stage in plan.stages.items():
        if stage.role is Role.VERTEX:
            stages[name] = replace(stage, factory=partial(_spy, plan, stage, log), convert=as_sent)
    return Plan(stages, plan.edges)


def sent(plan: Plan, worker: int, source: Port, time: Time, batch: Batch) -> Sent:
    columns = None
    if isinstance(batch, list) and any(makes_columns(e.pact) for e in plan.edges_from(source)):
        columns = records_of(as_arrow(batch))
    return Sent(worker, *source, time, records_of(batch), columns)


def makes_columns(pact: Pact) -> bool:
    if isinstance(pact, Chained):
        return makes_columns(pact.first) or makes_columns(pact.second)
    return isinstance(pact, ColumnExchange)


def _spy(plan: Plan, stage: Stage, log: list[Event]) -> Vertex:
    vertex: Any = _as_operator(stage, stage.factory)
    # Anything else is for the runtime to refuse.
    return Spy(plan, stage, vertex, log) if isinstance(vertex, Vertex) else vertex


def _as_operator(stage: Stage, function: Callable[..., Any], *arguments: object) -> Any:
    """Call users' code, and keep the spy out of its traceback."""
    try:
        return function(*arguments)
    except (Exception, SystemExit) as error:
        assert error.__traceback__ is not None
        error.__traceback__ = error.__traceback__.tb_next
        raise failure(f"operator {stage.name!r}", error) from None


class Spy(Vertex):
    """To the runtime it is the vertex, and to the vertex it is the context."""

    __slots__ = ("_log", "_plan", "_requests", "_sendings", "_stage", "watched")

    def __init__(self, plan: Plan, stage: Stage, vertex: Vertex, log: list[Event]) -> None:
        self._plan, self._stage, self.watched, self._log = plan, stage, vertex, log
        self._sendings: list[tuple[int, Time, Batch]] = []
        self._requests: dict[tuple[Time, Time | None], None] = {}
        self.__dict__ = vars(vertex)
        context: Context = self
        attach(vertex, context)

    # As the vertex

    def on_start(self, time: Time) -> None:
        self._log.append(Started(self.worker, self.name, time))
        self._call(self.watched.on_start, time)

    def on_batch(self, port: int, batch: Batch, time: Time) -> None:
        self._log.append(Received(self.worker, self.name, port, time, records_of(batch)))
        batch = _as_operator(
            self._stage, self._stage.convert, port, batch, self.watched.wants_arrow
        )
        self._call(self.watched.on_batch, port, batch, time)

    def on_notify(self, time: Time) -> None:
        self._log.append(Notified(self.worker, self.name, time))
        begun = len(self._log)
        self._call(self.watched.on_notify, time)
        if isinstance(self.watched, KeyedOperator):
            self._note_work_left(self.watched.memory.known, self._log[begun:], time)

    def checkpoint(self) -> Any:
        return _as_operator(self._stage, self.watched.checkpoint)

    def restore(self, value: Any) -> None:
        _as_operator(self._stage, self.watched.restore, value)

    def _call(self, callback: Callable[..., None], *arguments: object) -> None:
        try:
            _as_operator(self._stage, callback, *arguments)
        finally:
            sendings, requests = self._sendings, self._requests
            self._sendings, self._requests = [], {}
        for port, time, batch in sendings:
            self._log.append(sent(self._plan, self.worker, Port(self.name, port), time, batch))
        for request in requests:
            self._log.append(Requested(self.worker, self.name, *request))

    def _note_work_left(self, heard: Report, deeds: list[Event], time: Time) -> None:
        """A timer that never fires sends nothing, so only the state can show it."""
        reports = [r for e in deeds if isinstance(e, Sent) for r in e.records if type(r) is Report]
        reported = min((report.low for report in reports), default=BEGINNING)
        slots = cast(KeyedTable, self.context.keyed_state("slots")).entries
        for work in islice(left_behind(slots, heard, reported), 1):
            what = f"{work.what} for the key {brief(work.key)}"
            self._log.append(
                LeftBehind(self.worker, self.name, time, what, work.position, heard.low)
            )

    # As the context

    @property
    def name(self) -> str:
        return self.context.name

    @property
    def worker(self) -> int:
        return self.context.worker

    @property
    def workers(self) -> int:
        return self.context.workers

    def keyed_state(self, name: str, time: Time | None = None) -> KeyedState:
        return self.context.keyed_state(name, time)

    def column_state(self, name: str, keys: Sequence[str], time: Time | None = None) -> ColumnState:
        return self.context.column_state(name, keys, time)

    def discard_state(self, time: Time) -> None:
        self.context.discard_state(time)

    def send(self, port: int, record: Any, time: Time) -> None:
        self.context.send(port, record, time)
        self._note_sending(port, [record], time)

    def send_batch(self, port: int, batch: Batch, time: Time) -> None:
        self.context.send_batch(port, batch, time)
        if len(batch):
            self._note_sending(port, batch, time)

    def request(self, guarantee: Time, capability: Time | None) -> None:
        self.context.request(guarantee, capability)
        self._requests[guarantee, capability] = None

    def _note_sending(self, port: int, batch: Batch, time: Time) -> None:
        if isinstance(batch, pa.RecordBatch):
            self._sendings.append((port, time, batch))
            return
        for earlier_port, earlier_time, earlier in self._sendings:
            if (earlier_port, earlier_time) == (port, time) and isinstance(earlier, list):
                earlier.extend(batch)
                return
        self._sendings.append((port, time, list(batch)))
