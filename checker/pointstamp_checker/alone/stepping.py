"""Takes a step of the model, and keeps the surviving history beside it."""

from dataclasses import replace
from functools import partial

from pointstamp.errors import user_traceback
from pointstamp_checker.alone import claims
from pointstamp_checker.alone.deviations import DEVIATIONS
from pointstamp_checker.alone.duties import Duties
from pointstamp_checker.alone.progress_claims import ProgressClaims
from pointstamp_checker.alone.recovery_claims import RecoveryClaims
from pointstamp_checker.alone.subject import Taken
from pointstamp_checker.alone.surviving import Historian
from pointstamp_checker.alone.world import History, Transition, World, essence
from pointstamp_checker.monitors.monitor import BreachError
from pointstamp_checker.protocols.instance import Breach
from pointstamp_checker.userland.places import is_ours
from pointstamp_model import ContractError, CopyError, Model, State, UndefinedError
from pointstamp_model.interpreter import Deviation
from pointstamp_spec import recovery
from pointstamp_spec.actions import Action, Commit, Crash, Pause
from pointstamp_spec.errors import PointstampError
from pointstamp_spec.properties import TERMINATION

FAILED = "a callback failed"


class Stepper:
    def __init__(self, model: Model) -> None:
        self.model = model
        self._plan = model.program.plan
        self._starts = model.starts()
        self._progress = ProgressClaims(model)
        self._recovery = RecoveryClaims(model)
        self._duties = Duties(model)
        self._historian = Historian(model)

    def begin(self) -> Taken:
        try:
            state = self.model.unstarted()
            history = History(essence(state))
            world = self._completed(World(state, history, history))
        except Exception as error:
            return Taken(None, (_failure(error),))
        return Taken(world, (*self._progress.of_state(world), *self._duties.of_state(world)))

    def take(self, world: World, action: Action, deviation: str | None = None) -> Taken:
        breaches = list(self._progress.of_action(world, action))
        deviate = self.deviation(action, deviation)
        try:
            step = self.model.step(world.state, action, deviate)
            after = replace(
                world, state=step.state, has_deviated=world.has_deviated or bool(deviate)
            )
            if step.callback:
                history, misfits = self._historian.longer(world, action, step)
                after = replace(after, history=history)
                breaches += misfits
            else:
                after = _after_recovery_step(after, world.state, action)
            after = self._completed(after)
        except ContractError as error:
            # This is no step, so it refutes nothing. For a deviation, that is as it should be.
            return Taken(None, () if deviate else (_failure(error),))
        except Exception as error:
            return Taken(None, (*breaches, _failure(error)))
        transition = Transition(world, action, step, after)
        breaches += self._progress.of_state(after)
        breaches += self._progress.of_transition(transition)
        breaches += self._recovery.of_transition(transition)
        breaches += self._duties.of_transition(transition)
        breaches += self._duties.of_state(after)
        return Taken(after, tuple(breaches))

    def deviation(self, action: Action, name: str | None) -> Deviation | None:
        return partial(DEVIATIONS[name].apply, self._plan, action.worker) if name else None

    def _completed(self, world: World) -> World:
        model, state = self.model, world.state
        enabled = [start for start in self._starts if model.allows(state, start)]
        return replace(
            world, work=model.true_counts(state), enabled=(*enabled, *model.enabled(state))
        )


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
            return replace(world, checkpoint=moment, cut=None)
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
