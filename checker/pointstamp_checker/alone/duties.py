"""The parts of the theorems which say that steps do their work, judged on concrete states."""

from collections.abc import Iterator
from itertools import product

from pointstamp_checker.alone import claims, wording
from pointstamp_checker.alone.world import ESSENTIAL, Transition, World
from pointstamp_checker.protocols.instance import Breach
from pointstamp_model import Model
from pointstamp_spec import recovery, rules
from pointstamp_spec.actions import Feed, Flush, Learn, Publish, Recover
from pointstamp_spec.language.terms import Variable


class Duties:
    def __init__(self, model: Model) -> None:
        self._workers = range(model.program.workers)
        self._has_recovery = Recover in model.rules

    def of_state(self, world: World) -> Iterator[Breach]:
        if message := next(self._unsettled(world), None):
            yield Breach(claims.RECOVERY_EQUIVALENCE, message)
        if not self._has_recovery:
            return
        for worker in sorted(world.state.read(rules.down)):
            if Recover(worker) not in world.enabled:
                message = f"worker {worker} is down, and cannot recover"
                yield Breach(claims.RECOVERY_EQUIVALENCE, message)
        if world.is_live and world.state.read(recovery.owed) and Publish() not in world.enabled:
            message = "a publication is owed and nobody is down, but publish is not enabled"
            yield Breach(claims.EXACTLY_ONCE_PUBLICATION, message)

    def of_transition(self, transition: Transition) -> Iterator[Breach]:
        before, action, step, after = transition
        if step.callback:
            yield from self._of_callback(transition)
        elif isinstance(action, Flush | Learn):
            if message := next(self._of_delivery(transition), None):
                yield Breach(claims.RECOVERY_EQUIVALENCE, message)
        elif isinstance(action, Publish) and after.state.read(recovery.owed):
            yield Breach(claims.EXACTLY_ONCE_PUBLICATION, "after a publication, one is still owed")
        elif isinstance(action, Recover):
            others = before.state.read(rules.down) - {action.worker}
            if (down := after.state.read(rules.down)) != others:
                message = f"{action}, and then the workers that are down are {sorted(down)}"
                yield Breach(claims.RECOVERY_EQUIVALENCE, message)

    def _unsettled(self, world: World) -> Iterator[str]:
        if not world.is_delivered:
            if not any(isinstance(action, Flush | Learn) for action in world.enabled):
                yield "some progress is not delivered, and no flush or learn is enabled"
            return
        for worker in self._workers:
            if (view := world.state.read(rules.view, worker)) != world.work:
                yield (
                    f"all progress is delivered, and worker {worker}'s view is "
                    f"{wording.counts(view)}, but the true counts are {wording.counts(world.work)}"
                )

    def _of_callback(self, transition: Transition) -> Iterator[Breach]:
        before, action, step, after = transition
        for worker in self._workers:
            script = before.state.read(rules.script, worker)
            memory = before.state.read(rules.memory, worker)
            if worker == action.worker:
                memory = step.remembered
                if isinstance(action, Feed):
                    fed = next(i for i, (stage, _) in enumerate(script) if stage == action.stage)
                    script = script[:fed] + script[fed + 1 :]
            if (left := after.state.read(rules.script, worker)) != script:
                yield Breach(
                    claims.EXACTLY_ONCE_DELIVERY,
                    f"{action}, and then worker {worker}'s script has the wrong feedings left: "
                    f"it has {len(left)}, and should have {len(script)}",
                )
            if after.state.read(rules.memory, worker) != memory:
                message = f"worker {worker}'s vertices are not as the callback left them"
                yield Breach(claims.RECOVERY_EQUIVALENCE, message)

    def _of_delivery(self, transition: Transition) -> Iterator[str]:
        before, action, _, after = transition
        for variable in (*ESSENTIAL, rules.staged):
            if _cells(before, variable) != _cells(after, variable):
                yield f"{action}, and that changes the variable {variable.name!r}"
        unsent = _cells(before, rules.unsent)
        if isinstance(action, Flush):
            unsent.pop((action.worker,), None)
        if _cells(after, rules.unsent) != unsent:
            yield f"{action}, and that leaves the wrong changes unsent"
        if isinstance(action, Learn):
            for queue in product(self._workers, repeat=2):
                old, new = (len(w.state.read(rules.announced, *queue)) for w in (before, after))
                if new != old - (queue == (action.sender, action.worker)):
                    yield (
                        f"{action}, and the queue from worker {queue[0]} to {queue[1]} goes from "
                        f"a length of {old} to {new}"
                    )


def _cells(world: World, variable: Variable) -> dict[object, object]:
    cells = world.state.cells.items()
    return {indices: value for (name, indices), value in cells if name == variable.name}
