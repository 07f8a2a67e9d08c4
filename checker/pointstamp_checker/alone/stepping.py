"""Takes a step of the model, and keeps the surviving history beside it."""

from dataclasses import replace
from functools import partial

from pointstamp.errors import user_traceback
from pointstamp_checker.alone import claims
from pointstamp_checker.alone.deviations import DEVIATIONS
from pointstamp_checker.alone.progress_claims import ProgressClaims
from pointstamp_checker.alone.recovery_claims import RecoveryClaims
from pointstamp_checker.alone.subject import Taken
from pointstamp_checker.alone.world import History, Transition, World, by_channel, essence
from pointstamp_checker.monitors.monitor import BreachError
from pointstamp_checker.protocols.instance import Breach
from pointstamp_checker.userland.places import is_ours
from pointstamp_model import ContractError, CopyError, Model, State, Step, UndefinedError
from pointstamp_model.interpreter import Deviation
from pointstamp_spec import recovery, rules
from pointstamp_spec.actions import Action, Commit, Crash, Pause, ProgressAction, Receive
from pointstamp_spec.errors import PointstampError
from pointstamp_spec.graph import Role
from pointstamp_spec.pointstamps import Channel
from pointstamp_spec.properties import TERMINATION

FAILED = "a callback failed"


class Stepper:
    def __init__(self, model: Model) -> None:
        self.model = model
        self._plan = model.program.plan
        self._workers = range(model.program.workers)
        self._starts = model.starts()
        self._progress = ProgressClaims(model)
        self._recovery = RecoveryClaims(model)

    def begin(self) -> Taken:
        try:
            state = self.model.unstarted()
            history = History(essence(state))
            world = self._completed(World(state, history, history))
        except Exception as error:
            return Taken(None, (_failure(error),))
        return Taken(world, tuple(self._progress.of_state(world)))

    def take(self, world: World, action: Action, deviation: str | None = None) -> Taken:
        breaches = list(self._progress.of_action(world, action))
        deviate = self.deviation(action, deviation)
        try:
            step = self.model.step(world.state, action, deviate)
            after = replace(
                world, state=step.state, has_deviated=world.has_deviated or bool(deviate)
            )
            if isinstance(action, ProgressAction):
                after = replace(after, history=self._longer(world, action, step, deviate, breaches))
            else:
                after = _after_recovery_step(after, world.state, action)
            after = self._completed(after)
        except Exception as error:
            # A deviation that the contract forbids is simply no step.
            is_refused = deviate and isinstance(error, ContractError)
            return Taken(None, () if is_refused else (*breaches, _failure(error)))
        transition = Transition(world, action, step, after)
        breaches += self._progress.of_state(after)
        breaches += self._progress.of_transition(transition)
        breaches += self._recovery.of_transition(transition)
        return Taken(after, tuple(breaches))

    def deviation(self, action: Action, name: str | None) -> Deviation | None:
        return partial(DEVIATIONS[name].apply, self._plan, action.worker) if name else None

    def _completed(self, world: World) -> World:
        model, state = self.model, world.state
        enabled = [start for start in self._starts if model.allows(state, start)]
        return replace(
            world, work=model.true_counts(state), enabled=(*enabled, *model.enabled(state))
        )

    def _longer(
        self,
        world: World,
        action: Action,
        step: Step,
        deviate: Deviation | None,
        breaches: list[Breach],
    ) -> History:
        """The history with one more step. Adds to `breaches` if the step does not fit it."""
        state, in_flight, outputs = world.history
        if isinstance(action, Receive):
            channel = Channel(action.edge, action.sender, action.worker)
            taken = next(m for m in world.state.read(rules.network) if m.channel == channel)
            oldest = next((i for i, m in enumerate(in_flight) if m.channel == channel), None)
            if oldest is not None and in_flight[oldest] == taken:
                in_flight = in_flight[:oldest] + in_flight[oldest + 1 :]
            else:
                message = f"{action}, but not the oldest message of the surviving history"
                breaches.append(Breach(claims.EXACTLY_ONCE_DELIVERY, message))
            if self._plan.stages[taken.pointstamp.location.stage].role is Role.OUTPUT:
                outputs = by_channel(*outputs, taken)
        if step.sent:
            in_flight = by_channel(*in_flight, *step.sent)

        if not (world.checkpoints or world.crashes):
            return History(essence(step.state), in_flight, outputs)
        undisturbed = self._without_failure(world)
        try:
            state = essence(self.model.step(undisturbed, action, deviate).state)
        except (ValueError, PointstampError):
            # The history is free to share progress in another way.
            if step.callback:
                message = f"{action}, which it could not do after the surviving history"
                breaches.append(Breach(claims.RECOVERY_EQUIVALENCE, message))
        return History(state, in_flight, outputs)

    def _without_failure(self, world: World) -> State:
        """The last state of the surviving history, in a run that knows nothing of checkpoints.

        Its workers know what the real ones do. While some are down, they know the true counts.
        """
        cells = {**world.history.state.cells, (recovery.workers.name, ()): frozenset(self._workers)}
        if world.is_live:
            known = (rules.view.name, rules.unsent.name, rules.announced.name)
            cells |= {cell: each for cell, each in world.state.cells.items() if cell[0] in known}
        else:
            work = self.model.true_counts(world.history.state)
            cells |= {(rules.view.name, (worker,)): work for worker in self._workers}
        return State(cells)


def begins_a_checkpoint(state: State, action: Action) -> bool:
    if not isinstance(action, Pause):
        return False
    marked = state.read(recovery.marked)
    return not marked or action.worker in marked


def _after_recovery_step(world: World, before: State, action: Action) -> World:
    match action:
        case Pause():
            begun = world.checkpoints + begins_a_checkpoint(before, action)
            return replace(world, cut=world.history, checkpoints=begun)
        case Commit():
            moment = world.cut or world.checkpoint
            return replace(world, checkpoint=moment, cut=None, has_committed=True)
        case Crash():
            return replace(world, history=world.checkpoint, cut=None, crashes=world.crashes + 1)
    return world


def _failure(error: Exception) -> Breach:
    if isinstance(error, CopyError):
        raise error
    if isinstance(error, BreachError):
        return Breach(error.property, error.explanation)
    if isinstance(error, UndefinedError):
        return Breach(claims.STEPS_ARE_DEFINED, f"the step is undefined: {error}")
    cause = str(error) if isinstance(error, PointstampError) else user_traceback(_in_vertex(error))
    return Breach(TERMINATION.name, f"{FAILED}: {cause}")


def _in_vertex(error: Exception) -> Exception:
    """The error without the frames that lead to users' code."""
    frames = error.__traceback__
    while frames and is_ours(frames.tb_frame.f_code.co_filename):
        frames = frames.tb_next
    return error.with_traceback(frames)
