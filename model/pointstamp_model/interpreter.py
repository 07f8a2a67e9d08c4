"""The small-step interpreter: which actions a state enables, and where each one leads."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import permutations
from typing import Literal, NamedTuple

from pointstamp_model.compile import Bindings, Compiler
from pointstamp_model.context import ModelContext, Sending
from pointstamp_model.frozen import Frozen
from pointstamp_model.state import Cell, Memory, State
from pointstamp_spec import actions, recovery
from pointstamp_spec import rules as spec
from pointstamp_spec.actions import Action, Feed, Flush, Learn, Notify, Receive, Start
from pointstamp_spec.bag import Bag
from pointstamp_spec.could_result_in import CouldResultIn
from pointstamp_spec.errors import PointstampError
from pointstamp_spec.graph import Port, Role
from pointstamp_spec.language.terms import Rule, Update
from pointstamp_spec.plan import Stage
from pointstamp_spec.pointstamps import Channel, Claim, Location, Message, Pointstamp
from pointstamp_spec.program import Program
from pointstamp_spec.summary import Summary
from pointstamp_spec.time import Time, earliest
from pointstamp_spec.vertex import Batch, attach

WITH_RECOVERY = spec.RULES | recovery.RULES


class ContractError(PointstampError):
    """A callback sent, or asked for a notification, at a time to which it had no right."""


class Callback(NamedTuple):
    """The code that a step ran. An output stage's `receive` stages its batch."""

    kind: Literal["start", "feed", "receive", "notify"]
    stage: str
    time: Time
    port: int = 0
    payload: Frozen | None = None
    """The batch that was received, or the feeding that was fed."""


@dataclass(frozen=True)
class Step:
    """Where an action led, and what happened on the way."""

    state: State
    callback: Callback | None = None
    sendings: list[Sending] = field(default_factory=list)
    """The batches as the callback sent them, before they were routed into `sent`."""
    sent: tuple[Message, ...] = ()
    requested: frozenset[Claim] = frozenset()
    remembered: Memory = ()


class Model:
    """The transition system of one program.

    It supplies what the rules leave opaque: it runs vertex code and routes what that sends.
    Everything else is the rules' own doing. With `WITH_RECOVERY` as its rules, it also takes
    checkpoints and crashes, and so its runs need not end.
    """

    def __init__(self, program: Program, rules: Mapping[type[Action], Rule] = spec.RULES) -> None:
        self.program = program
        self.rules = rules
        self.order = CouldResultIn(program.plan)
        self._plan = program.plan
        self._workers = range(program.workers)
        self._compiler = Compiler(self.order, program.workers)
        self._rules = {kind: self._compiler.rule(rule) for kind, rule in rules.items()}

    def initial(self) -> State:
        """The state in which schedules begin: every vertex is built and started."""
        state = self.unstarted()
        for action in self.starts():
            state = self.step(state, action).state
        return state

    def unstarted(self) -> State:
        cells: dict[Cell, object] = {(recovery.workers.name, ()): frozenset(self._workers)}
        for worker in self._workers:
            cells[spec.script.name, (worker,)] = tuple(
                (stage.name, Frozen(feeding))
                for binding, stage in self._plan.inputs.items()
                for feeding in self.program.scripts.get((worker, binding), ())
            )
            cells[spec.memory.name, (worker,)] = tuple(
                (stage.name, self._build(stage, worker))
                for stage in self._plan.stages.values()
                if stage.role is Role.VERTEX
            )
        state = self._on_each_worker(State(cells), spec.INITIALLY)
        everything = self.true_counts(state)
        state = state.with_cells({(spec.view.name, (w,)): everything for w in self._workers})
        return self._on_each_worker(state, recovery.INITIALLY)

    def starts(self) -> list[Start]:
        stages = [stage.name for stage in self._plan.stages.values() if stage.starts]
        return [Start(worker, stage) for worker in self._workers for stage in stages]

    def enabled(self, state: State) -> list[Action]:
        """The enabled actions, in an order that depends only on the state."""
        return [action for action in self._candidates(state) if self.allows(state, action)]

    def allows(self, state: State, action: Action) -> bool:
        bindings = self._bind(action)
        return all(guard(state, bindings) for guard in self._rules[type(action)].guards)

    def step(self, state: State, action: Action) -> Step:
        if not self.allows(state, action):
            raise ValueError(f"not enabled: {action}")
        rule = self._rules[type(action)]
        callback = self._callback(state, action)
        step = self._run(state, action.worker, callback) if callback else Step(state)
        outcome = {name.name: getattr(step, name.name) for name in rule.rule.outcome}
        bindings = self._bind(action) | outcome
        if not all(guard(state, bindings) for guard in rule.contract):
            times = [sending.time for sending in step.sendings]
            times += [claim.capability for claim in step.requested if claim.capability]
            raise ContractError(
                f"when {action}, it has no capability for one of {', '.join(map(str, times))}"
            )
        changes = dict(change for update in rule.updates for change in update(state, bindings))
        return replace(step, state=step.state.with_cells(changes))

    def frontier(self, state: State, worker: int, location: Location) -> frozenset[Time]:
        """The frontier at a location, as one worker sees it."""
        return self.order.frontier(state.read(spec.view, worker), location)

    def frontiers(self, state: State, worker: int) -> dict[Location, frozenset[Time]]:
        """The frontier at every input port, as one worker sees it."""
        ports = [port for name in self._plan.stages for port in self.order.inputs(name)]
        return {port: self.frontier(state, worker, port) for port in ports}

    def true_counts(self, state: State) -> Bag[Pointstamp]:
        """The messages and capabilities that really exist, which no worker can see."""
        counts = Bag.of(message.pointstamp for message in state.read(spec.network))
        for worker in self._workers:
            counts += state.read(spec.held, worker)
        return counts

    def _on_each_worker(self, state: State, updates: Iterable[Update]) -> State:
        for update in map(self._compiler.update, updates):
            for worker in self._workers:
                state = state.with_cells(dict(update(state, {spec.p.name: worker})))
        return state

    def _candidates(self, state: State) -> Iterator[Action]:
        """Every action that names something which exists in this state."""
        for worker in self._workers:
            yield from (Feed(worker, stage.name) for stage in self._plan.inputs.values())
        for channel in dict.fromkeys(message.channel for message in state.read(spec.network)):
            yield Receive(channel.receiver, channel.edge, channel.sender)
        for worker in self._workers:
            asked = {(c.stage, c.guarantee) for c in state.read(spec.claims, worker) if c.guarantee}
            for stage, time in sorted(asked, key=lambda request: (request[0], *request[1])):
                yield Notify(worker, stage, time)
        yield from (Flush(worker) for worker in self._workers)
        yield from (Learn(worker, sender) for worker, sender in permutations(self._workers, 2))
        if actions.Crash in self._rules:
            yield from (actions.Commit(), actions.Publish(), actions.Crash(actions.SUPERVISOR))
            for kind in (actions.Pause, actions.Snapshot, actions.Crash, actions.Recover):
                yield from map(kind, self._workers)

    def _bind(self, action: Action) -> Bindings:
        parameters = self._rules[type(action)].rule.parameters
        return {parameter.name: getattr(action, parameter.name) for parameter in parameters}

    def _build(self, stage: Stage, worker: int) -> Frozen:
        vertex = stage.factory()
        attach(vertex, ModelContext(stage.name, worker, self.program.workers))
        return Frozen(vertex)

    def _callback(self, state: State, action: Action) -> Callback | None:
        match action:
            case Start(_, stage):
                return Callback("start", stage, earliest(self._plan.stages[stage].depth))
            case Feed(worker, stage):
                (claim,) = (c for c in state.read(spec.claims, worker) if c.stage == stage)
                feeding = next(f for s, f in state.read(spec.script, worker) if s == stage)
                return Callback("feed", stage, claim.capability, payload=feeding)
            case Receive(worker, edge, sender):
                channel = Channel(edge, sender, worker)
                message = next(m for m in state.read(spec.network) if m.channel == channel)
                location, time = message.pointstamp
                return Callback("receive", location.stage, time, location.port, message.payload)
            case Notify(_, stage, time):
                return Callback("notify", stage, time)
        return None

    def _run(self, state: State, worker: int, callback: Callback) -> Step:
        stage = self._plan.stages[callback.stage]
        payload = callback.payload.thaw() if callback.payload else None
        sendings: list[Sending] = []
        requested: frozenset[Claim] = frozenset()
        vertices = dict(state.read(spec.memory, worker))
        if stage.role is Role.INPUT:
            assert payload is not None
            if len(payload.batch):
                sendings = [Sending(0, callback.time, payload.batch)]
            if payload.next_epoch is not None:
                requested = frozenset([Claim(stage.name, None, Time(payload.next_epoch))])
        elif stage.role is Role.VERTEX:
            vertex = vertices[stage.name].thaw()
            if callback.kind == "start":
                vertex.on_start(callback.time)
            elif callback.kind == "notify":
                vertex.on_notify(callback.time)
            else:
                batch: Batch = stage.convert(callback.port, payload, vertex.wants_arrow)
                vertex.on_batch(callback.port, batch, callback.time)
            sendings, requested = vertex.context.take_outcome()
            vertices[stage.name] = Frozen(vertex)
        sent = tuple(m for sending in sendings for m in self._route(stage, worker, sending))
        return Step(state, callback, sendings, sent, requested, tuple(vertices.items()))

    def _route(self, stage: Stage, sender: int, sending: Sending) -> Iterator[Message]:
        for edge in self._plan.edges_from(Port(stage.name, sending.port)):
            arrival = Summary(stage.depth).through(edge.crossings).apply(sending.time)
            pointstamp = Pointstamp(Location(edge.target.node, "in", edge.target.number), arrival)
            for receiver, part in edge.pact.route(sending.batch, sender, self.program.workers):
                yield Message(Channel(edge.name, sender, receiver), pointstamp, Frozen(part))
