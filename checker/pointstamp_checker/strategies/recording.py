"""A run of the model, written down as events and what they did to the counts.

Events are known by their positions in the recorded run.
"""

from collections import defaultdict, deque
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from pointstamp_model import Model, State, Step
from pointstamp_spec import rules
from pointstamp_spec.actions import Action, Flush, Learn, Notify, Receive
from pointstamp_spec.bag import Bag
from pointstamp_spec.pointstamps import Channel, Claim, Pointstamp
from pointstamp_spec.time import Time

START = -1
"""The event that stands for all that happens before a schedule's first step."""


class Change(NamedTuple):
    """A change to a worker's counts, which happens with the first of its causes."""

    worker: int
    causes: list[int]
    counts: Bag[Pointstamp]


@dataclass
class Request:
    """All the asking that one notification answers."""

    worker: int
    stage: str
    time: Time
    askers: dict[Time | None, list[int]] = field(default_factory=dict)
    """The events that asked, by the capability that they asked for."""
    notified: int | None = None


class Recording:
    def __init__(self, model: Model, actions: Sequence[Action]) -> None:
        """Records as many of the actions as the model allows."""
        self.order = model.order
        self.actions: list[Action] = []
        self.precedences: set[tuple[int, int]] = set()
        """The pairs of events that causality, or a FIFO channel, keeps in order."""
        self.changes: list[Change] = []
        self.requests: list[Request] = []
        self.flushes: list[list[int]] = [[] for _ in range(model.program.workers)]
        self.learns: defaultdict[tuple[int, int], list[int]] = defaultdict(list)
        """The events in which a worker learns from a sender."""

        self._latest: dict[Hashable, int] = {}
        self._in_flight: defaultdict[Channel, deque[int]] = defaultdict(deque)
        self._pending: dict[tuple[int, str, Time], Request] = {}

        state = model.unstarted()
        self.opening: Bag[Pointstamp] = model.true_counts(state)
        for start in model.starts():
            state = self._note(START, start, state, model.step(state, start))
        for event, action in enumerate(actions):
            if not model.allows(state, action):
                break
            state = self._note(event, action, state, model.step(state, action))
            self.actions.append(action)

    def _note(self, event: int, action: Action, before: State, step: Step) -> State:
        self._note_order(event, action)
        if step.callback is not None:
            for message in step.sent:
                self._follow(("send", message.channel), event)
                self._in_flight[message.channel].append(event)
            for claim in sorted(step.requested, key=str):
                self._note_request(event, action.worker, claim)
            self._note_counts(event, action.worker, before, step)
        return step.state

    def _note_order(self, event: int, action: Action) -> None:
        self._follow(action, event)
        match action:
            case Receive(worker, edge, sender):
                self._precede(self._in_flight[Channel(edge, sender, worker)].popleft(), event)
            case Flush(worker):
                self.flushes[worker].append(event)
            case Learn(worker, sender):
                learnt = self.learns[worker, sender]
                self._precede(self.flushes[sender][len(learnt)], event)
                learnt.append(event)
            case Notify(worker, stage, time):
                request = self._pending.pop((worker, stage, time))
                request.notified = event
                for askers in request.askers.values():
                    for asker in askers:
                        self._precede(asker, event)

    def _note_request(self, event: int, worker: int, claim: Claim) -> None:
        if claim.guarantee is None:
            return
        key = worker, claim.stage, claim.guarantee
        if key not in self._pending:
            self._pending[key] = Request(*key)
            self.requests.append(self._pending[key])
        # Were it to ask before the last notification at this time, that one would answer it.
        self._precede(self._latest.get(Notify(*key), START), event)
        askers = self._pending[key].askers
        if claim.capability not in askers:
            askers[claim.capability] = []
            self.changes.append(Change(worker, askers[claim.capability], self._holds(claim)))
        askers[claim.capability].append(event)

    def _note_counts(self, event: int, worker: int, before: State, step: Step) -> None:
        """Requests count apart, since in another order another event may be the first to ask."""
        counts = step.state.read(rules.unsent, worker) - before.read(rules.unsent, worker)
        for claim in step.requested:
            if claim.guarantee is not None:
                request = self._pending[worker, claim.stage, claim.guarantee]
                if request.askers[claim.capability] == [event]:
                    counts -= self._holds(claim)
        self.changes.append(Change(worker, [event], counts))

    def _holds(self, claim: Claim) -> Bag[Pointstamp]:
        if claim.capability is None:
            return Bag()
        return Bag.of(
            Pointstamp(port, claim.capability) for port in self.order.outputs(claim.stage)
        )

    def _follow(self, sequence: Hashable, event: int) -> None:
        self._precede(self._latest.get(sequence, START), event)
        self._latest[sequence] = event

    def _precede(self, earlier: int, later: int) -> None:
        if earlier not in (START, later):
            self.precedences.add((earlier, later))
