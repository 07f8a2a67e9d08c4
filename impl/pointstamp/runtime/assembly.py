"""Puts a job together from a flow, its sources and sinks, and a supervisor."""

import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

from pointstamp.dataflow.flow import Dataflow, blueprint_of
from pointstamp.errors import FlowError
from pointstamp.io.dead_letters import with_dead_letters
from pointstamp.io.globs import refuse_reading_outputs
from pointstamp.io.paths import Delivery
from pointstamp.io.sink import Sink, SinkContext
from pointstamp.io.source import SourceContext
from pointstamp.monitoring.checkpoints import CheckpointNotes
from pointstamp.monitoring.monitor import Monitor
from pointstamp.monitoring.names import Names, name_of, scopes_of
from pointstamp.monitoring.options import MonitorOptions
from pointstamp.nodes.options import ClusterOptions
from pointstamp.recovery.coordinator import AnyOutbox, Coordinator
from pointstamp.recovery.ledger import newest_manifest
from pointstamp.recovery.options import RecoveryOptions
from pointstamp.recovery.outbox import Outbox, PromptOutbox
from pointstamp.recovery.sources import SourceKeeper
from pointstamp.recovery.store import store_at
from pointstamp.runtime.binding import (
    InputBinding,
    OutputBinding,
    PathName,
    bind_inputs,
    bind_outputs,
)
from pointstamp.runtime.event_handle import EventHandle
from pointstamp.runtime.events import drain_of, late_columns_for, with_event_time
from pointstamp.runtime.inputs import InputHandle
from pointstamp.runtime.job import Job
from pointstamp.runtime.moving_supervisor import MovingSupervisor
from pointstamp.runtime.outputs import Output
from pointstamp.runtime.recovering_supervisor import RecoveringSupervisor
from pointstamp.runtime.shell import Assignment
from pointstamp.runtime.shipping import ship
from pointstamp.runtime.site import Site
from pointstamp.runtime.supervisor import JobEndedError, Supervisor
from pointstamp.streams.joining import Streams, refuse_publishing_elsewhere
from pointstamp.tracing.recorder import TraceRecorder, check_trace_path


@dataclass
class Assembly:
    flow: Dataflow
    workers: int
    epoch_size: int | None
    budget: int
    optimise: bool
    recovery: RecoveryOptions | None
    trace: PathName | None
    monitoring: MonitorOptions
    cluster: ClusterOptions | None

    def start(
        self, inputs: Mapping[str, InputBinding], outputs: Mapping[str, OutputBinding]
    ) -> Job:
        flow_name = name_of(self.flow)
        delivery: Delivery = None
        if self.recovery:
            delivery = "at least once" if self.recovery.at_least_once else "exactly once"
        self._plan = self.flow.plan(self.optimise)
        self._sources = bind_inputs(self.flow, inputs)
        sorting, self._sources = with_dead_letters(self.flow, self._sources, outputs)
        if sorting is not self.flow:
            self.flow, self._plan = sorting, sorting.plan(self.optimise)
        self._sources, paces = with_event_time(
            self.flow, self._sources, self.workers, self.epoch_size
        )
        self._sinks = bind_outputs(self._plan, outputs, delivery)
        refuse_reading_outputs(inputs, outputs)
        refuse_publishing_elsewhere(blueprint_of(self.flow).published, outputs)
        if self.trace is not None:
            check_trace_path(self.trace, self._places(inputs, outputs))
        site = self._site()
        names = Names(flow_name, scopes_of(self.flow, self._plan))
        monitor = Monitor(self._plan, names, self.workers, self.monitoring)
        try:
            supervisor = self._recovering(self.recovery) if self.recovery else self._plain()
            monitor.watch(supervisor)
        except BaseException:
            monitor.stop()
            raise
        supervisor.site = site
        supervisor.on_end = lambda: monitor.stop(supervisor.is_finished)
        self._streams = Streams(self._sources, supervisor)
        supervisor.start()

        handles: dict[str, InputHandle] = {}
        for name in self._plan.inputs:
            if name not in self._sources and name in paces:
                declaration = blueprint_of(self.flow).input(name)
                handles[name] = EventHandle(declaration, self.workers, supervisor, paces[name])
            elif name not in self._sources:
                handles[name] = self._handle(name, supervisor)
            elif not self._sources[name].parallel:
                self._start_reading(name, supervisor)
        probes = {name for name in self._sinks if blueprint_of(self.flow).output(name).is_probe}
        return Job(supervisor, handles, probes, monitor)

    def _places(
        self, inputs: Mapping[str, InputBinding], outputs: Mapping[str, OutputBinding]
    ) -> dict[str, object]:
        return {
            **{f"input {name!r}": binding for name, binding in inputs.items()},
            **{f"output {name!r}": binding for name, binding in outputs.items()},
            "the folder of checkpoints": self.recovery and self.recovery.checkpoint_dir,
        }

    def _site(self) -> Site:
        if self.cluster is None:
            return Site()
        from pointstamp.nodes.choice import fleet_for

        store = store_at(self.recovery.checkpoint_dir) if self.recovery else None
        return fleet_for(self.cluster, self.workers, self._sources.values(), store)

    def _recorder(self) -> TraceRecorder | None:
        return None if self.trace is None else TraceRecorder(self.trace, self._plan, self.workers)

    def _plain(self) -> Supervisor:
        outputs = {name: Output(name, sink, self.workers) for name, sink in self._sinks.items()}

        def briefing() -> bytes:
            for name, output in outputs.items():
                output.open(self._sink_context(name))
            return self._assignment()

        return Supervisor(briefing, self.workers, outputs, self._recorder())

    def _recovering(self, options: RecoveryOptions) -> Supervisor:
        plan, workers = self._plan, self.workers
        store = store_at(options.checkpoint_dir)
        if (newest := newest_manifest(store)) and newest[1].has_begun:
            kinds = newest[1].input_kinds
            self._sources = {n: s._as_kind(kinds.get(n)) for n, s in self._sources.items()}
        keeper = SourceKeeper(list(plan.inputs), self._sources, workers)
        settings = {
            "inputs": {name: keeper.kind_of(name) for name in plan.inputs},
            "epoch_size": self.epoch_size,
            "optimise": self.optimise,
            "at_least_once": options.at_least_once,
            "unnamed": {
                name: default
                for name, default in blueprint_of(self.flow).builder.defaults.items()
                if name in plan.stages and not plan.stages[name].operators
            },
        }
        outboxes = {name: self._outbox(name, sink, options) for name, sink in self._sinks.items()}
        contexts = {name: self._sink_context(name) for name in outboxes}
        coordinator = Coordinator(plan, workers, store, outboxes, contexts)
        briefing = cache(self._assignment)
        notes = CheckpointNotes(coordinator, store.size if self.monitoring.is_live else None)
        supervisor = MovingSupervisor(
            briefing, coordinator, keeper, options, settings, self._recorder(), notes
        )
        supervisor.prompt_outputs = blueprint_of(self.flow).outputs_to_commit_at_once()
        return supervisor

    def _outbox(self, name: str, sink: Sink, options: RecoveryOptions) -> AnyOutbox:
        is_prompt = sink._publishes_at_once(options.at_least_once)
        return (PromptOutbox if is_prompt else Outbox)(name, sink, self.workers)

    def _sink_context(self, name: str) -> SinkContext:
        sources = self._sources
        bounded = all(each in sources and sources[each].bounded for each in self._plan.inputs)
        late = late_columns_for(name, self.flow, sources)
        return SinkContext(
            name, blueprint_of(self.flow).output(name).columns, bounded, _late_columns=late
        )

    def _source_context(self, name: str) -> SourceContext:
        declaration = blueprint_of(self.flow).input(name)
        epoch_size = None if name in blueprint_of(self.flow).uncut_inputs else self.epoch_size
        return SourceContext(name, declaration.schema, declaration.prefers_arrow, epoch_size)

    def _assignment(self) -> bytes:
        parallel = [
            (blueprint_of(self.flow).input(name), source, self._source_context(name))
            for name, source in self._sources.items()
            if source.parallel
        ]
        encoders = {name: sink.encoder() for name, sink in self._sinks.items()}
        is_metered = self.monitoring.is_live
        return _pack(Assignment(self._plan, parallel, encoders, self.budget, is_metered))

    def _handle(self, name: str, supervisor: Supervisor) -> InputHandle:
        handle = InputHandle(
            blueprint_of(self.flow).input(name), self.workers, partial(supervisor.feed, name)
        )
        if isinstance(supervisor, RecoveringSupervisor):
            handle._resume(supervisor.keeper.logs[name])
        return handle

    def _start_reading(self, name: str, supervisor: Supervisor) -> None:
        handle = self._handle(name, supervisor)
        self._streams.join(name, lambda: handle.epoch)
        read = partial(drain_of(self._sources[name]), self._source_context(name), handle)
        if isinstance(supervisor, RecoveringSupervisor):
            log = supervisor.keeper.logs[name]
            if log.is_closed:
                return
            note_bookmark = partial(supervisor.note_bookmark, name)
            read = partial(read, log.position, note_bookmark, lambda: supervisor.is_ending)
        threading.Thread(target=_read, args=(supervisor, read), name=name, daemon=True).start()


def _read(supervisor: Supervisor, read: Callable[[], None]) -> None:
    try:
        read()
    except Exception as error:
        if not isinstance(error.__cause__, JobEndedError):
            supervisor.end(error)


def _pack(assignment: Assignment) -> bytes:
    try:
        return ship(assignment, is_program=True)
    except Exception as error:
        parts: dict[str, Any] = {f"operator {n!r}": s for n, s in assignment.plan.stages.items()}
        parts |= {f"the exchange {name}": edge for name, edge in assignment.plan.edges.items()}
        parts |= {f"the source of {d.name!r}": source for d, source, _ in assignment.sources}
        parts |= {f"the encoder of {name!r}": e for name, e in assignment.encoders.items()}
        culprit = next((name for name, part in parts.items() if not _can_ship(part)), "the flow")
        raise FlowError(
            f"{culprit} cannot be sent to the workers: {error}. Create what cannot be pickled "
            "on the worker, for example in a vertex's __init__"
        ) from None


def _can_ship(part: Any) -> bool:
    try:
        ship(part)
    except Exception:
        return False
    return True
