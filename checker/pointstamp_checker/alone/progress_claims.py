"""What the theorems of progress tracking claim, judged on concrete states."""

from collections.abc import Iterator
from functools import lru_cache

from pointstamp_checker.alone import claims, wording
from pointstamp_checker.alone.world import Transition, World
from pointstamp_checker.protocols.instance import Breach
from pointstamp_checker.traces.explaining import described
from pointstamp_model import Model, State
from pointstamp_spec import rules
from pointstamp_spec.actions import Action, Crash, Feed, Notify, Receive, Recover, Start
from pointstamp_spec.bag import Bag
from pointstamp_spec.pointstamps import Pointstamp

Counts = Bag[Pointstamp]

_REMEMBERED = 1 << 14


class ProgressClaims:
    def __init__(self, model: Model) -> None:
        self._order = model.order
        self._inputs = {stage.name for stage in model.program.plan.inputs.values()}
        self._workers = range(model.program.workers)
        self._unforeseen = lru_cache(_REMEMBERED)(self._find_unforeseen)

    def of_action(self, world: World, action: Action) -> Iterator[Breach]:
        """What is false if this action is enabled."""
        if not isinstance(action, Start | Notify):
            return
        vertex = f"{action.stage!r} on worker {action.worker}"
        own = world.state.read(rules.claims, action.worker)
        awaited = {claim.guarantee for claim in own if claim.stage == action.stage}
        if isinstance(action, Start):
            if None not in awaited:
                yield Breach(claims.CALLBACKS_ARE_CLAIMED, f"{vertex} starts a second time")
            return
        notified = f"{vertex} is notified at {action.time}"
        records = [Pointstamp(port, action.time) for port in self._order.inputs(action.stage)]
        if causes := [x for x in world.work if any(self._order.holds(x, y) for y in records)]:
            yield Breach(
                claims.NOTIFICATION_SAFETY,
                f"{notified}, while {_work(min(causes, key=str))} could still result in a record "
                "for it at that time",
            )
        if action.time not in awaited:
            yield Breach(claims.CALLBACKS_ARE_CLAIMED, f"{notified}, and has not asked to be")
        if earlier := [time for time in awaited if time is not None and time < action.time]:
            yield Breach(
                claims.NOTIFICATIONS_IN_ORDER,
                f"{notified}, before its notification at {min(earlier, key=tuple)}",
            )

    def of_state(self, world: World) -> Iterator[Breach]:
        if world.is_live:
            yield from self._surprises(world.state, world.work, "shows")
            yield from self._stall(world)

    def of_transition(self, transition: Transition) -> Iterator[Breach]:
        before, action, _, after = transition
        if isinstance(action, Crash):
            return
        if after.state == before.state:
            yield Breach(claims.RUNS_END, f"nothing changes when {action}, so it can for ever")
        if isinstance(action, Recover) or not (before.is_live and after.is_live):
            return
        if after.work != before.work:
            yield from self._surprises(before.state, after.work, "showed")
        for worker in self._workers:
            old, new = (world.state.read(rules.view, worker) for world in (before, after))
            if old is not new and (point := self._unforeseen(old, new)):
                yield Breach(
                    claims.FRONTIERS_NEVER_MOVE_BACK,
                    f"worker {worker}'s view showed nothing that could result in {point}, and "
                    "now it has a positive count there",
                )

    def _surprises(self, state: State, work: Counts, shows: str) -> Iterator[Breach]:
        """The order is transitive, so a view is safe if it admits the work itself."""
        for worker in self._workers:
            view = state.read(rules.view, worker)
            if point := self._unforeseen(view, work):
                yield Breach(
                    claims.PROGRESS_SAFETY,
                    f"there is {_work(point)}, and worker {worker}'s view {shows} nothing that "
                    f"could result in it (the view: {wording.counts(view)})",
                )

    def _find_unforeseen(self, view: Counts, points: Counts) -> Pointstamp | None:
        unforeseen = (y for y in points if not any(self._order.holds(x, y) for x in view))
        return min(unforeseen, key=str, default=None)

    def _stall(self, world: World) -> Iterator[Breach]:
        state = world.state
        if any(isinstance(action, Start | Feed | Receive | Notify) for action in world.enabled):
            return
        if state.read(rules.paused) or not world.is_delivered:
            return
        for worker in self._workers:
            claimed = {c.stage for c in state.read(rules.claims, worker) if c.guarantee is None}
            if claimed & self._inputs - {stage for stage, _ in state.read(rules.script, worker)}:
                return
        if left := work_left(state, self._workers):
            yield Breach(
                claims.NO_STALL, f"all progress is delivered and no callback is enabled, but {left}"
            )


def work_left(state: State, workers: range) -> str | None:
    if network := state.read(rules.network):
        return f"these messages wait: {wording.messages(network)}"
    for worker in workers:
        if own := state.read(rules.claims, worker):
            return f"worker {worker} still has {described(own)}"
    return None


def _work(point: Pointstamp) -> str:
    return f"a {'message' if point.location.side == 'in' else 'capability'} for {point}"
