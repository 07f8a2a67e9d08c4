"""What the theorems of delivery and recovery claim, judged against the surviving history."""

from collections.abc import Callable, Iterator
from typing import Any

from pointstamp_checker.alone import claims, wording
from pointstamp_checker.alone.world import (
    ESSENTIAL,
    Messages,
    Transition,
    World,
    by_channel,
)
from pointstamp_checker.protocols.instance import Breach
from pointstamp_checker.traces.explaining import described
from pointstamp_model import Model, State
from pointstamp_spec import recovery, rules
from pointstamp_spec.actions import Commit
from pointstamp_spec.language.terms import Sort, Variable
from pointstamp_spec.pointstamps import Message, Pointstamp
from pointstamp_spec.time import Time

_DURABLE = (recovery.durable, recovery.committed, recovery.outstanding)
_MOMENT = "when the last worker paused"
_SHOWN: dict[Sort, Callable[[Any], str]] = {
    Sort.MESSAGES: wording.messages,
    Sort.COUNTS: wording.counts,
    Sort.CLAIMS: described,
}


class RecoveryClaims:
    def __init__(self, model: Model) -> None:
        self._model = model
        self._workers = range(model.program.workers)
        self._durable_cells = [
            (variable.name, indices) for variable in _DURABLE for indices in self._indices(variable)
        ]

    def of_transition(self, transition: Transition) -> Iterator[Breach]:
        judges = {
            claims.EXACTLY_ONCE_DELIVERY: self._misdeliveries,
            claims.EXACTLY_ONCE_PUBLICATION: self._mispublications,
            claims.CONSISTENT_CUT: self._miscuts,
            claims.RECOVERY_EQUIVALENCE: self._differences,
        }
        for claim, judge in judges.items():
            if message := next(judge(transition), None):
                yield Breach(claim, message)

    def _misdeliveries(self, transition: Transition) -> Iterator[str]:
        after = transition.after
        network, due = after.state.read(rules.network), after.history.in_flight
        if not after.is_live or network == due:
            return
        if lost := wording.surplus(due, network):
            yield f"this was sent, and is neither received nor in flight: {wording.messages(lost)}"
        if extra := wording.surplus(network, due):
            yield (
                "this is in flight, though the surviving history has received it or never sent "
                f"it: {wording.messages(extra)}"
            )
        if by_channel(*network) != due:
            yield (
                f"messages have changed places on a channel: {wording.messages(network)} are in "
                f"flight, and were sent as {wording.messages(due)}"
            )

    def _mispublications(self, transition: Transition) -> Iterator[str]:
        before, action, _, after = transition
        old, new = (world.state.read(recovery.published) for world in (before, after))
        is_owed = after.state.read(recovery.owed)
        is_untouched = old is new and is_owed == before.state.read(recovery.owed)
        if is_untouched and not isinstance(action, Commit):
            return
        committed = after.checkpoint.outputs
        if extra := wording.surplus(new, committed):
            yield (
                "this is published more often than the committed history produced it: "
                + wording.messages(extra)
            )
        if withdrawn := wording.surplus(old, new):
            yield f"this was published, and is taken back: {wording.messages(withdrawn)}"
        due = [message for message in committed if self._has_its_turn(message, after)]
        if early := wording.surplus(new, due):
            yield (
                "this is published before its turn, while the last checkpoint has work for an "
                f"earlier epoch: {wording.messages(early)}"
            )
        if not is_owed and (missing := wording.surplus(due, new)):
            yield f"this is committed and due, but not published: {wording.messages(missing)}"

    def _has_its_turn(self, message: Message, world: World) -> bool:
        location, time = message.pointstamp
        earlier = Pointstamp(location, Time(time.epoch - 1))
        work = self._model.true_counts(world.checkpoint.state)
        return not any(self._model.order.holds(cause, earlier) for cause in work)

    def _miscuts(self, transition: Transition) -> Iterator[str]:
        before, action, _, after = transition
        old, new = before.state.cells, after.state.cells
        is_untouched = all(old.get(cell) is new.get(cell) for cell in self._durable_cells)
        if is_untouched and not isinstance(action, Commit):
            return
        for worker in self._workers:
            yield from self._faults_of_image(after, worker)
        state, then = after.state, after.checkpoint
        committed, output = state.read(recovery.committed), self._staged(then.state)
        if lost := wording.surplus(output, committed):
            yield f"the committed output lacks what there was {_MOMENT}: {wording.messages(lost)}"
        if extra := wording.surplus(committed, output):
            yield f"the committed output has more than {_MOMENT}: {wording.messages(extra)}"
        # Only which counts are positive matters, since that is all that decides a turn.
        outstanding, work = state.read(recovery.outstanding), self._model.true_counts(then.state)
        if set(outstanding) - set(work) or (set(work) - set(outstanding) and not then.is_empty):
            yield (
                f"the checkpoint counts {wording.counts(outstanding)} as outstanding, but "
                f"{_MOMENT} the counts were {wording.counts(work)}"
            )

    def _staged(self, state: State) -> Messages:
        """What each worker has staged of the messages that were sent to it."""
        return tuple(
            message
            for worker in self._workers
            for message in state.read(rules.staged, worker)
            if message.channel.receiver == worker
        )

    def _faults_of_image(self, world: World, worker: int) -> Iterator[str]:
        image, then = world.state.read(recovery.durable, worker), world.checkpoint.state
        if image is None:
            yield f"the checkpoint has no image of worker {worker}"
            return
        queue = tuple(m for m in then.read(rules.network) if m.channel.receiver == worker)
        parts = [
            (rules.claims, image.claims, then.read(rules.claims, worker)),
            (rules.network, image.queue, queue),
            (rules.script, image.script, then.read(rules.script, worker)),
            (rules.memory, image.memory, then.read(rules.memory, worker)),
        ]
        for variable, found, expected in parts:
            if found != expected:
                contrast = _contrast(variable, found, expected)
                yield f"worker {worker}'s durable image is not its state {_MOMENT}: {contrast}"

    def _differences(self, transition: Transition) -> Iterator[str]:
        after = transition.after
        state, surviving = after.state, after.history.state
        if after.is_live:
            yield from self._unlike(state, surviving)
        older = (*state.read(recovery.committed), *state.read(recovery.prepared))
        found, expected = by_channel(*older, *self._staged(state)), self._staged(surviving)
        if found != by_channel(*expected):
            yield (
                f"the committed, prepared and staged output is {wording.messages(found)}, but "
                f"that of the surviving history is {wording.messages(expected)}"
            )

    def _unlike(self, state: State, surviving: State) -> Iterator[str]:
        for variable in ESSENTIAL:
            for indices in self._indices(variable):
                found, expected = (each.read(variable, *indices) for each in (state, surviving))
                if found != expected:
                    whose = f"worker {indices[0]}'s" if indices else "the"
                    contrast = _contrast(variable, found, expected)
                    yield f"{whose} state is not that of the surviving history: {contrast}"

    def _indices(self, variable: Variable) -> list[tuple[int, ...]]:
        return [(worker,) for worker in self._workers] if variable.indices else [()]


def _contrast(variable: Variable, found: object, expected: object) -> str:
    shown = _SHOWN.get(variable.sort)
    if shown is None:
        return f"it has another {variable.name}"
    return f"as its {variable.name} it has {shown(found)}, in place of {shown(expected)}"
