"""Takes the steps of a trace by the specification's own rules. No vertex code runs."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from itertools import islice
from typing import NamedTuple

from pointstamp_checker.traces import testimony
from pointstamp_checker.traces.explaining import described, evidence, variables_in, written
from pointstamp_checker.traces.header import Header
from pointstamp_checker.traces.steps import Step
from pointstamp_checker.traces.window import Cells, Store
from pointstamp_model import State
from pointstamp_model.compile import Bindings, Compiler
from pointstamp_spec import actions, recovery
from pointstamp_spec import rules as spec
from pointstamp_spec.actions import SUPERVISOR, Action
from pointstamp_spec.bag import Bag
from pointstamp_spec.graph import Role
from pointstamp_spec.language.images import Image
from pointstamp_spec.language.terms import Rule, Term, Update
from pointstamp_spec.pointstamps import Pointstamp

Rules = Mapping[type[Action], Rule]


class Refusal(NamedTuple):
    """Why a step does not fit."""

    rule: Rule
    guard: Term | None
    reason: Callable[[], str]
    """Seldom wanted: most steps that are refused have only come before their cause."""
    may_pass: bool = False
    """Whether the steps of other logs could yet enable it."""


class Replay:
    def __init__(self, header: Header, rules: Rules) -> None:
        self.header = header
        self._workers = range(header.workers)
        self._compiler = Compiler(header.order, header.workers)
        self._rules = {kind: self._compiler.rule(rule) for kind, rule in rules.items()}
        self._shared = {
            guard for rule in rules.values() for guard in rule.guards if _is_shared(guard)
        }
        self._store = Store(header.order)
        self._before_move: list[Image] = []
        self._begin()

    def take(self, step: Step) -> Refusal | None:
        """Take the step if it fits. A refusal that may pass leaves the state as it was."""
        if step.shares:
            return self._digest(step)
        compiled = self._rules[type(step.action)]
        if step.restored and (complaint := self._learn_unknown_image(step)):
            return Refusal(compiled.rule, None, partial(str, complaint))
        rule, lent = compiled.rule, self._store.window(step)
        state, bindings = State(lent), self._bind(step.action)
        for guard, holds in zip(rule.guards, compiled.guards, strict=True):
            if not holds(state, bindings):
                reason = partial(self._reason, "guard", guard, state, bindings)
                return Refusal(rule, guard, reason, may_pass=guard in self._shared)
        if contradiction := testimony.contradiction(step, state):
            return Refusal(rule, None, partial(str, contradiction))
        bindings |= {
            spec.sent.name: step.sent,
            spec.requested.name: step.requested,
            spec.remembered.name: (),
        }
        for guard, holds in zip(rule.contract, compiled.contract, strict=True):
            if not holds(state, bindings):
                return Refusal(
                    rule, guard, partial(self._reason, "contract", guard, state, bindings)
                )
        changed = dict(change for update in compiled.updates for change in update(state, bindings))
        if step.complete and (complaint := self._premature(step, lent, changed)):
            return Refusal(rule, None, partial(str, complaint))
        self._store.take_back(lent, changed)
        if step.moves:
            self._before_move = list(self._durable_images().values())
        if step.resumes or step.moves:
            unknown: Cells = {(recovery.durable.name, (worker,)): None for worker in self._workers}
            self._store.take_back({}, unknown)
        return None

    def enabled(self, worker: int) -> list[Action]:
        """What a worker, or the supervisor, could do now. An open input can always be fed."""
        enabled = []
        for step in self._candidates(worker):
            state, bindings = State(self._store.window(step)), self._bind(step.action)
            if all(holds(state, bindings) for holds in self._rules[type(step.action)].guards):
                enabled.append(step.action)
        return enabled

    def work_left(self) -> str | None:
        state = State(self._store.whole())
        if down := state.read(spec.down):
            return f"worker {min(down)} has not recovered"
        if network := state.read(spec.network):
            return f"some messages were never received: {described(network)}"
        for worker in self._workers:
            if claims := state.read(spec.claims, worker):
                return f"worker {worker} still has {described(claims)}"
        return None

    def _digest(self, step: Step) -> Refusal | None:
        """To learn a sum is to learn each of its announcements, with no step between."""
        worker, rule = step.action.worker, self._rules[actions.Learn].rule
        summed: list[Bag[Pointstamp]] = []
        for sender, share in step.shares.items():
            owed = self._store.announced(sender, worker)
            if len(owed) < share:
                reason = f"its sum has {share} of worker {sender}'s announcements, "
                reason += f"but the number on the way is {len(owed)}"
                return Refusal(rule, None, partial(str, reason), may_pass=True)
            summed += islice(owed, share)
        if complaint := testimony.missum(step, summed):
            return Refusal(rule, None, partial(str, complaint))
        shares = step.shares.items()
        learns = [Step(actions.Learn(worker, each)) for each, share in shares for _ in range(share)]
        learns[-1].complete = step.complete
        return next(filter(None, map(self.take, learns)), None)

    def _begin(self) -> None:
        self._store.take_back({}, {(recovery.workers.name, ()): frozenset(self._workers)})
        self._on_each_worker(spec.INITIALLY)
        state = State(self._store.whole())
        held: Bag[Pointstamp] = sum((state.read(spec.held, each) for each in self._workers), Bag())
        self._store.take_back({}, {(spec.view.name, (worker,)): held for worker in self._workers})
        self._on_each_worker(recovery.INITIALLY)

    def _on_each_worker(self, updates: tuple[Update, ...]) -> None:
        for update in map(self._compiler.update, updates):
            lent = self._store.whole()
            state = State(lent)
            for worker in self._workers:
                self._store.take_back(lent, dict(update(state, {spec.p.name: worker})))

    def _learn_unknown_image(self, step: Step) -> str | None:
        """After a resume or a move, a trace shows an image only as it is restored.

        A resume is believed. The images after a move must together hold what those before it did.
        """
        assert step.restored
        worker, known = step.action.worker, self._durable_images()
        if worker in known:
            return None
        claims, queue = step.restored
        known[worker] = Image((), claims, (), queue)
        if len(known) == len(self._before_move) == len(self._workers):
            after = [known[each] for each in self._workers]
            if complaint := testimony.unconserved(self._before_move, after):
                return complaint
        self._store.take_back({}, {(recovery.durable.name, (worker,)): known[worker]})
        return None

    def _durable_images(self) -> dict[int, Image]:
        cells = self._store.whole()
        images = {worker: cells.get((recovery.durable.name, (worker,))) for worker in self._workers}
        return {worker: image for worker, image in images.items() if image is not None}

    def _premature(self, step: Step, lent: Cells, changed: Cells) -> str | None:
        view = self._store.preview(step.action.worker, lent, changed)
        return testimony.premature(step, view, self.header.order)

    def _bind(self, action: Action) -> Bindings:
        parameters = self._rules[type(action)].rule.parameters
        return {parameter.name: getattr(action, parameter.name) for parameter in parameters}

    def _reason(self, kind: str, guard: Term, state: State, bindings: Bindings) -> str:
        values = evidence(guard, self._compiler, state, bindings)
        return "\n".join([f"this {kind} is false: {written(guard)}", *(f"  {v}" for v in values)])

    def _candidates(self, worker: int) -> Iterator[Step]:
        if worker == SUPERVISOR:
            yield from (Step(actions.Commit()), Step(actions.Publish()))
            return
        state, plan = State(self._store.whole()), self.header.plan
        asked = {(claim.stage, claim.guarantee) for claim in state.read(spec.claims, worker)}
        for stage, time in sorted(asked, key=lambda claim: (claim[0], *(claim[1] or ()))):
            if time is not None:
                yield Step(actions.Notify(worker, stage, time), stage=stage)
            elif plan.stages[stage].role is Role.INPUT:
                yield Step(actions.Feed(worker, stage), stage=stage)
            else:
                yield Step(actions.Start(worker, stage), stage=stage)
        for edge, sender, receiver in dict.fromkeys(m.channel for m in state.read(spec.network)):
            if receiver == worker:
                yield Step(
                    actions.Receive(worker, edge, sender), stage=plan.edges[edge].target.node
                )
        yield Step(actions.Flush(worker))
        yield from (Step(actions.Learn(worker, sender)) for sender in self._workers)
        yield from (
            Step(kind(worker)) for kind in (actions.Pause, actions.Snapshot, actions.Recover)
        )


def _is_shared(guard: Term) -> bool:
    return any(read.indices != (spec.p,) for read in variables_in(guard))
