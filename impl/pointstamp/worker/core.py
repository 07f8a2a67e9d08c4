"""The worker core: it offers its enabled actions, takes one, and returns the effects.

Its actions are the specification's, at the same step size. The shell in `pointstamp.runtime`
gives it real sockets and the checker gives it simulated ones, so what is checked is what ships.
"""

from collections.abc import Sequence
from inspect import iscoroutinefunction, isgeneratorfunction

from pointstamp.batches import approximate_size, isolated
from pointstamp.errors import JobError, failure
from pointstamp.progress.stamps import Changes, Locations, Point, Stamp, along
from pointstamp.progress.tracker import Tracker
from pointstamp.worker.context import RuntimeContext, Sending
from pointstamp.worker.effects import Complete, Data, Effect, Emit, Marker, Progress
from pointstamp.worker.notifications import Requests
from pointstamp.worker.queues import Queues
from pointstamp.worker.rounds import check_rounds
from pointstamp_spec.actions import Action, Feed, Flush, Learn, Notify, Receive, Start
from pointstamp_spec.graph import Port, Role
from pointstamp_spec.plan import Edge, Plan, Stage
from pointstamp_spec.program import Feeding
from pointstamp_spec.time import Time
from pointstamp_spec.vertex import Batch, Vertex, attach


class WorkerCore:
    def __init__(self, plan: Plan, worker: int, workers: int) -> None:
        self.plan = plan
        self.worker = worker
        self.workers = workers

        self.feedings: Queues[str, Feeding] = Queues()
        self.messages: Queues[tuple[str, int], tuple[Stamp, Batch]] = Queues()
        self.announcements: Queues[int, Changes] = Queues()
        self.due: dict[str, list[Stamp]] = {}
        """The notifications that can be delivered, by stage."""
        self.unsent: dict[Point, int] = {}
        self.input_epochs: dict[str, int | None] = {s.name: 0 for s in plan.inputs.values()}
        """By stage. A closed input has None."""
        self.start_epoch = 0

        self._locations = Locations(plan)
        self._tracker = Tracker(self._locations)
        self._edges_from = {
            name: [self._edges_with_targets(Port(name, port)) for port in range(stage.outputs)]
            for name, stage in plan.stages.items()
        }
        self._output_epochs: dict[str, int | None] = {s.name: 0 for s in plan.outputs.values()}
        self._vertices: dict[str, tuple[Vertex, RuntimeContext]] = {}
        self._requests: dict[str, Requests] = {}
        for stage in plan.stages.values():
            if stage.role is Role.VERTEX:
                self._build(stage)
        self._open()

    # What comes in from outside

    def offer(self, stage: str, feeding: Feeding) -> None:
        self.feedings.put(stage, feeding, approximate_size(feeding.batch))

    def deliver(self, envelope: Data | Progress | Marker) -> None:
        if isinstance(envelope, Progress):
            self.announcements.put(envelope.sender, envelope.changes)
        elif isinstance(envelope, Data):
            self._enqueue(envelope.edge, envelope.sender, envelope.stamp, envelope.batch)

    # What can be seen from outside

    def starts(self) -> list[Start]:
        """The actions that must be taken before any other."""
        return [Start(self.worker, name) for name, s in self.plan.stages.items() if s.starts]

    def start_time(self, stage: str) -> Time:
        return Time(self.start_epoch, (0,) * self.plan.stages[stage].depth)

    def capabilities(self) -> Changes:
        """What this worker holds. Each of its `starts` counts as not yet taken."""
        held = [(start.stage, self.start_time(start.stage)) for start in self.starts()]
        held += [(name, Time(e)) for name, e in self.input_epochs.items() if e is not None]
        for name, requests in self._requests.items():
            held += [(name, time) for _, time in requests.pending() if time is not None]
        return [
            (((time.epoch, time.counters), port), +1)
            for name, time in held
            for port in self._locations.outputs[name]
        ]

    @property
    def view(self) -> Tracker:
        return self._tracker

    def enabled(self) -> list[Action]:
        actions: list[Action] = [Feed(self.worker, stage) for stage in self.feedings]
        actions += [Receive(self.worker, edge, sender) for edge, sender in self.messages]
        for stage, stamps in self.due.items():
            actions += [Notify(self.worker, stage, Time(*stamp)) for stamp in stamps]
        if self.unsent:
            actions.append(Flush(self.worker))
        actions += [Learn(self.worker, sender) for sender in self.announcements]
        return actions

    def frontier(self, stage: str, port: int) -> frozenset[Time]:
        """The frontier at an input port."""
        least = self._tracker.frontiers[self._locations.inputs[stage][port]].least
        return frozenset(Time(*stamp) for stamp in least)

    @property
    def is_done(self) -> bool:
        """Whether this worker will never again run a callback, nor has anything to announce."""
        return self._tracker.is_empty and not self.unsent and not any(self._requests.values())

    # The actions

    def take(self, action: Action) -> list[Effect]:
        """Take an enabled action."""
        if isinstance(action, Receive):
            return self._receive(action.edge, action.sender)
        if isinstance(action, Learn):
            return self._learn(action.sender)
        if isinstance(action, Flush):
            return self._flush()
        if isinstance(action, Notify):
            return self._notify(action.stage, action.time)
        if isinstance(action, Feed):
            return self._feed(action.stage)
        assert isinstance(action, Start)
        return self._start(action.stage)

    def _start(self, stage: str) -> list[Effect]:
        time = self.start_time(stage)
        self._count_capability(stage, time, -1)
        return self._call(stage, [time], "on_start", time)

    def _feed(self, stage: str) -> list[Effect]:
        batch, next_epoch = self.feedings.take(stage)
        epoch = self.input_epochs[stage]
        assert epoch is not None
        time = Time(epoch)
        if next_epoch != epoch:
            self.input_epochs[stage] = next_epoch
            self._count_capability(stage, time, -1)
            if next_epoch is not None:
                self._count_capability(stage, Time(next_epoch), +1)
        return self._send(stage, [(0, time, batch)]) if len(batch) else []

    def _receive(self, edge: str, sender: int) -> list[Effect]:
        stamp, batch = self.messages.take((edge, sender))
        name, port = self.plan.edges[edge].target
        self._count((stamp, self._locations.inputs[name][port]), -1)
        stage = self.plan.stages[name]
        if stage.role is Role.OUTPUT:
            return [Emit(stage.binding, stamp[0], batch)]
        try:
            batch = stage.convert(port, batch, self._vertices[name][0].wants_arrow)
        except Exception as error:
            raise failure(f"operator {name!r}", error) from error
        time = Time(*stamp)
        check_rounds(stage, time)
        return self._call(name, [time], "on_batch", port, batch, time)

    def _notify(self, stage: str, time: Time) -> list[Effect]:
        check_rounds(self.plan.stages[stage], time)
        capabilities = self._requests[stage].retire((time.epoch, time.counters))
        for capability in capabilities:
            self._count_capability(stage, capability, -1)
        self._find_due(stage)
        return self._call(stage, capabilities, "on_notify", time)

    def _flush(self) -> list[Effect]:
        changes = list(self.unsent.items())
        self.unsent.clear()
        return [Progress(self.worker, changes), *self._apply(changes)]

    def _learn(self, sender: int) -> list[Effect]:
        return self._apply(self.announcements.take(sender))

    # Callbacks and messages

    def _build(self, stage: Stage) -> None:
        try:
            vertex = stage.factory()
            if not isinstance(vertex, Vertex):
                raise JobError(f"its factory returned {vertex!r}, which is not a Vertex")
            for name in ("on_start", "on_recv", "on_batch", "on_notify"):
                callback = getattr(vertex, name)
                if isgeneratorfunction(callback) or iscoroutinefunction(callback):
                    raise JobError(f"{name} would never run: use send_by, not yield or async")
        except Exception as error:
            raise failure(f"operator {stage.name!r}", error) from error
        context = RuntimeContext(stage, self.worker, self.workers)
        attach(vertex, context)
        self._vertices[stage.name] = vertex, context
        inputs = self._locations.inputs[stage.name]
        self._requests[stage.name] = Requests([self._tracker.frontiers[port] for port in inputs])

    def _call(
        self, stage: str, capabilities: Sequence[Time], callback: str, *arguments: object
    ) -> list[Effect]:
        vertex, context = self._vertices[stage]
        context.begin(capabilities)
        try:
            getattr(vertex, callback)(*arguments)
            sendings, requests = context.end()
            effects = self._send(stage, sendings) if sendings else []
        except Exception as error:
            raise failure(f"operator {stage!r}", error) from error
        for guarantee, capability in requests:
            is_new = self._requests[stage].add((guarantee.epoch, guarantee.counters), capability)
            if is_new and capability is not None:
                self._count_capability(stage, capability, +1)
        if requests:
            self._find_due(stage)
        return effects

    def _send(self, stage: str, sendings: list[Sending]) -> list[Effect]:
        effects: list[Effect] = []
        originals_are_taken = False
        for port, time, batch in sendings:
            for edge, target in self._edges_from[stage][port]:
                stamp = along(edge.crossings, time)
                for receiver, part in edge.pact.route(batch, self.worker, self.workers):
                    self._count((stamp, target), +1)
                    if receiver != self.worker:
                        effects.append(Data(self.worker, receiver, edge.name, stamp, part))
                        continue
                    # Other workers get copies anyway. Local receivers must not share either.
                    if isinstance(part, list):
                        part = isolated(part) if originals_are_taken else part
                        originals_are_taken = True
                    self._enqueue(edge.name, self.worker, stamp, part)
        return effects

    def _enqueue(self, edge: str, sender: int, stamp: Stamp, batch: Batch) -> None:
        self.messages.put((edge, sender), (stamp, batch), approximate_size(batch))

    def _edges_with_targets(self, source: Port) -> list[tuple[Edge, int]]:
        return [
            (edge, self._locations.inputs[edge.target.node][edge.target.number])
            for edge in self.plan.edges_from(source)
        ]

    # Counts and frontiers

    def _open(self) -> None:
        opening = [
            (((0, (0,) * stage.depth), location), self.workers)
            for stage in self.plan.stages.values()
            if stage.role is Role.INPUT or stage.starts
            for location in self._locations.outputs[stage.name]
        ]
        self._tracker.apply(opening)

    def _count(self, point: Point, change: int) -> None:
        total = self.unsent.pop(point, 0) + change
        if total:
            self.unsent[point] = total

    def _count_capability(self, stage: str, time: Time, change: int) -> None:
        stamp = time.epoch, time.counters
        for location in self._locations.outputs[stage]:
            self._count((stamp, location), change)

    def _apply(self, changes: Changes) -> list[Effect]:
        effects: list[Effect] = []
        for location in sorted(self._tracker.apply(changes)):
            stage = self._locations.stage_of[location]
            if stage in self._output_epochs:
                effects += self._report_completion(stage, location)
            elif self._requests[stage]:
                self._find_due(stage)
        return effects

    def _report_completion(self, stage: str, location: int) -> list[Effect]:
        least = self._tracker.frontiers[location].least
        epoch = least[0][0] if least else None
        if epoch == self._output_epochs[stage]:
            return []
        self._output_epochs[stage] = epoch
        return [Complete(self.plan.stages[stage].binding, epoch)]

    def _find_due(self, stage: str) -> None:
        # Moving the stage to the end lets the others have their turn first.
        self.due.pop(stage, None)
        if due := self._requests[stage].due():
            self.due[stage] = due
