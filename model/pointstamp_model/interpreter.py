"""The small-step interpreter: which actions a state enables, and where each one leads."""

import copy
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cached_property, lru_cache
from itertools import permutations, product
from typing import Any, NamedTuple

from pointstamp_model.callbacks import Callback, Outcome, Runner
from pointstamp_model.compile import Bindings, Compiler, Evaluator
from pointstamp_model.context import Sending
from pointstamp_model.faults import UndefinedError, broken_contract, undefined
from pointstamp_model.frozen import Frozen
from pointstamp_model.state import Cell, Memory, State
from pointstamp_spec import actions, recovery
from pointstamp_spec import rules as spec
from pointstamp_spec.actions import Action, Feed, Flush, Learn, Notify, Receive, Start
from pointstamp_spec.antichain import minimal
from pointstamp_spec.bag import Bag
from pointstamp_spec.could_result_in import CouldResultIn
from pointstamp_spec.graph import Role
from pointstamp_spec.language.terms import Rule, Update
from pointstamp_spec.pointstamps import Channel, Claim, Location, Message, Pointstamp
from pointstamp_spec.program import Program
from pointstamp_spec.time import Time, earliest

WITH_RECOVERY = spec.RULES | recovery.RULES

_REMEMBERED = 4096
_least = lru_cache(_REMEMBERED)(minimal)

Offer = tuple[Action, Evaluator, Bindings]
"""An action, with its rule's guard and its parameters."""

Deviation = Callable[[Callback, Outcome], Outcome]
"""What a callback does in place of what its code did. To the rules, it could be anything."""


class Step(NamedTuple):
    """Where an action led, and what happened on the way. The fields are those of `Outcome`."""

    state: State
    callback: Callback | None = None
    sendings: tuple[Sending, ...] = ()
    sent: tuple[Message, ...] = ()
    requested: frozenset[Claim] = frozenset()
    remembered: Memory = ()


class Model:
    """The transition system of one program.

    A `Runner` supplies what vertex code does. Everything else is the rules' own doing. With
    `WITH_RECOVERY` as its rules, it also takes checkpoints and crashes, so its runs need not end.
    """

    def __init__(self, program: Program, rules: Mapping[type[Action], Rule] = spec.RULES) -> None:
        self.program = program
        self.rules = rules
        self.order = CouldResultIn(program.plan)
        self._plan = program.plan
        self._workers = range(program.workers)
        self._compiler = Compiler(self.order, program.workers)
        self._runner = Runner(program)
        self._ports = [port for name in self._plan.stages for port in self.order.inputs(name)]
        self._frontiers_in = lru_cache(_REMEMBERED)(self._find_frontiers_in)
        self._frontiers_of = lru_cache(_REMEMBERED)(self._find_frontiers)
        self._arrivals_of = lru_cache(_REMEMBERED)(self._find_arrivals)
        self._rules = {kind: self._compiler.rule(rule) for kind, rule in rules.items()}
        self._lasting: defaultdict[int, list[Offer]] = defaultdict(list)
        self._always_offered = dict.fromkeys(self._lasting_actions())
        for action in self._always_offered:
            self._lasting[action.worker].append(self._offer(action))
        self._receipts = lru_cache(_REMEMBERED)(self._find_receipts)
        self._notifications = lru_cache(_REMEMBERED)(self._find_notifications)

    def with_scripts(self, program: Program) -> "Model":
        """The model of a program that has this one's plan and workers. It shares what is known."""
        model = copy.copy(self)
        model.program = program
        vars(model).pop("_unstarted", None)
        return model

    def share_callbacks(self, other: "Model") -> None:
        """Run no callback that a model of the same plan and workers has run, under any rules."""
        self._runner = other._runner

    def initial(self) -> State:
        """The state in which schedules begin: every vertex is built and started."""
        state = self.unstarted()
        for action in self.starts():
            state = self.step(state, action).state
        return state

    def unstarted(self) -> State:
        return self._unstarted

    @cached_property
    def _unstarted(self) -> State:
        cells: dict[Cell, object] = {(recovery.workers.name, ()): frozenset(self._workers)}
        for worker in self._workers:
            cells[spec.script.name, (worker,)] = tuple(
                (stage.name, Frozen(feeding))
                for binding, stage in self._plan.inputs.items()
                for feeding in self.program.scripts.get((worker, binding), ())
            )
            cells[spec.memory.name, (worker,)] = tuple(
                (stage.name, self._runner.build(stage, worker))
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

    def enabled(self, state: State, worker: int | None = None) -> list[Action]:
        """The enabled actions, or one worker's, in an order that depends only on the state."""
        offers: list[Offer] = []
        network = state.read(spec.network) if worker != actions.SUPERVISOR else ()
        for each in self._workers if worker is None else (worker,):
            offers += self._lasting[each]
            if network:
                offers += self._receipts(network, each)
            if claims := state.read(spec.claims, each):
                offers += self._notifications(claims, each)
        if worker is None:
            offers += self._lasting[actions.SUPERVISOR]
        try:
            return [action for action, allows, bindings in offers if allows(state, bindings)]
        except Exception:  # This way names the action whose guard has no value.
            return [action for action, _, _ in offers if self.allows(state, action)]

    def allows(self, state: State, action: Action) -> bool:
        return bool(_value(self._rules[type(action)].allows, action, state, self._bind(action)))

    def step(self, state: State, action: Action, deviation: Deviation | None = None) -> Step:
        rule, bindings = self._rules[type(action)], self._bind(action)
        if not _value(rule.allows, action, state, bindings):
            raise ValueError(f"not enabled: {action}")
        callback = self._callback(state, action)
        if callback is None:
            return Step(state.with_cells(dict(_value(rule.changes, action, state, bindings))))

        vertices = dict(state.read(spec.memory, action.worker))
        outcome = self._runner.run(action.worker, callback, vertices.get(callback.stage))
        if deviation is not None:
            outcome = deviation(callback, outcome)
        if outcome.vertex is not None:
            vertices[callback.stage] = outcome.vertex
        bindings[spec.sent.name] = outcome.sent
        bindings[spec.requested.name] = outcome.requested
        bindings[spec.remembered.name] = remembered = tuple(vertices.items())
        if not _value(rule.keeps_contract, action, state, bindings):
            raise broken_contract(action, rule, self._compiler, state, bindings)
        after = state.with_cells(dict(_value(rule.changes, action, state, bindings)))
        return Step(after, callback, outcome.sendings, outcome.sent, outcome.requested, remembered)

    def vouch(self) -> None:
        """Raise `CopyError` if its copies of vertices could be why the runtime differs."""
        if self._runner.doubt:
            raise self._runner.doubt.with_traceback(None)

    def frontier(self, state: State, worker: int, location: Location) -> frozenset[Time]:
        """The frontier at a location, as one worker sees it."""
        return self.order.frontier(state.read(spec.view, worker), location)

    def frontiers(self, state: State, worker: int) -> Mapping[Location, frozenset[Time]]:
        """The frontier at every input port, as one worker sees it."""
        return self._frontiers_in(state.read(spec.view, worker))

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

    def _find_frontiers_in(self, view: Bag[Pointstamp]) -> dict[Location, frozenset[Time]]:
        return self._frontiers_of(frozenset(view))  # Many views have the same active pointstamps.

    def _find_frontiers(self, causes: Iterable[Pointstamp]) -> dict[Location, frozenset[Time]]:
        arrivals = [self._arrivals_of(cause) for cause in causes]
        at_ports = zip(self._ports, *arrivals, strict=True)
        return {port: _least(frozenset().union(*times)) for port, *times in at_ports}

    def _find_arrivals(self, cause: Pointstamp) -> list[list[Time]]:
        return [self.order.arrivals(cause, port) for port in self._ports]

    # The actions that name something which exists. Only their guards say if they are enabled.

    def _lasting_actions(self) -> Iterator[Action]:
        for worker in self._workers:
            yield from (Feed(worker, stage.name) for stage in self._plan.inputs.values())
        yield from (Flush(worker) for worker in self._workers)
        yield from (Learn(worker, sender) for worker, sender in permutations(self._workers, 2))
        yield from self._unusual_actions()
        if actions.Crash in self._rules:
            yield from (actions.Commit(), actions.Publish(), actions.Crash(actions.SUPERVISOR))
            for kind in (actions.Pause, actions.Snapshot, actions.Crash, actions.Recover):
                yield from map(kind, self._workers)

    def _unusual_actions(self) -> Iterator[Action]:
        """Those that only a changed rule could enable."""
        if any(self.rules.get(kind) is not WITH_RECOVERY[kind] for kind in (Flush, Learn)):
            yield from (Learn(worker, worker) for worker in self._workers)
        if self._lacks_a_guard(Receive):
            for worker, edge, sender in product(self._workers, self._plan.edges, self._workers):
                yield Receive(worker, edge, sender)
        if self._lacks_a_guard(Notify):
            vertices = [stage for stage in self._plan.stages.values() if stage.role is Role.VERTEX]
            for worker, stage in product(self._workers, vertices):
                yield Notify(worker, stage.name, earliest(stage.depth))

    def _lacks_a_guard(self, kind: type[Action]) -> bool:
        return not set(spec.RULES[kind].guards) <= set(self.rules[kind].guards)

    def _find_receipts(self, network: Iterable[Message], worker: int) -> list[Offer]:
        channels = {m.channel: None for m in network if m.channel.receiver == worker}
        return self._new_offers(Receive(worker, edge, sender) for edge, sender, _ in channels)

    def _find_notifications(self, claims: Iterable[Claim], worker: int) -> list[Offer]:
        asked = {(claim.stage, claim.guarantee) for claim in claims if claim.guarantee}
        in_order = sorted(asked, key=lambda request: (request[0], *request[1]))
        return self._new_offers(Notify(worker, stage, time) for stage, time in in_order)

    def _new_offers(self, candidates: Iterable[Action]) -> list[Offer]:
        return [self._offer(action) for action in candidates if action not in self._always_offered]

    def _offer(self, action: Action) -> Offer:
        return action, self._rules[type(action)].allows, self._bind(action)

    def _bind(self, action: Action) -> Bindings:
        bindings = {}
        for parameter in self._rules[type(action)].rule.parameters:
            bindings[parameter.name] = getattr(action, parameter.name)
        return bindings

    def _callback(self, state: State, action: Action) -> Callback | None:
        match action:
            case Flush() | Learn():
                return None
            case Start(_, stage):
                return Callback("start", stage, earliest(self._plan.stages[stage].depth))
            case Feed(worker, stage):
                epochs = (c.capability for c in state.read(spec.claims, worker) if c.stage == stage)
                feedings = (f for s, f in state.read(spec.script, worker) if s == stage)
                time = _first(sorted(epochs), action, "the input is closed, and so has no epoch")
                feeding = _first(feedings, action, "the script has no feeding for it")
                return Callback("feed", stage, time, payload=feeding)
            case Receive(worker, edge, sender):
                channel = Channel(edge, sender, worker)
                waiting = (m for m in state.read(spec.network) if m.channel == channel)
                message = _first(waiting, action, "the channel holds no message")
                location, time = message.pointstamp
                return Callback("receive", location.stage, time, location.port, message.payload)
            case Notify(_, stage, time):
                return Callback("notify", stage, time)
        return None


def _value(term: Evaluator, action: Action, state: State, bindings: Bindings) -> Any:
    try:
        return term(state, bindings)
    except Exception as error:
        raise undefined(action, error) from None


def _first(candidates: Iterable[Any], action: Action, otherwise: str) -> Any:
    for candidate in candidates:
        return candidate
    raise UndefinedError(f"when {action}, {otherwise}")
