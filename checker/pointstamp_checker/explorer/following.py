"""The model's half of a lock step. It goes on after a disagreement, for as long as it can."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import cast

from pointstamp_checker.comparisons import frontier_text
from pointstamp_checker.explorer.frames import Frame
from pointstamp_checker.explorer.views import DifferenceView
from pointstamp_checker.history import Event
from pointstamp_checker.modelled import disagreement, events_of
from pointstamp_checker.monitors.conformance import Conformance
from pointstamp_checker.monitors.monitor import BreachError
from pointstamp_checker.systems.cluster import Cluster
from pointstamp_checker.typesetting.fired import Fired, bindings_of
from pointstamp_checker.typesetting.values import cut
from pointstamp_model import CopyError, Model, State
from pointstamp_model.compile import Compiler
from pointstamp_spec import rules
from pointstamp_spec.actions import Action, Crash, Notify, Pause
from pointstamp_spec.rulebook import DATAFLOW


class Follower:
    def __init__(self, model: Model) -> None:
        self.model = model
        self.compiler = Compiler(model.order, model.program.workers)

    @cached_property
    def lenient(self) -> Model:
        """Delivers a notification that is too early, so that the harm can be seen."""
        unguarded = replace(self.model.rules[Notify], guards=())
        return Model(self.model.program, {**self.model.rules, Notify: unguarded})

    def follow(self, frame: Frame, cluster: Cluster) -> None:
        """Takes the frame's move in the model, and writes into the frame what came of it."""
        comparison = _Comparison(self, cluster, frame)
        try:
            comparison.step(frame.move, list(frame.events))
        except CopyError as error:
            frame.without_model = f"The model cannot follow this run: {error}."
            return
        except BreachError as breach:
            frame.violate(breach.property, breach.explanation)
            if breach.fault == "model failed":
                frame.without_model = f"The model could not take step {frame.number}."
                frame.state = frame.parent.state if frame.parent else None
                frame.differences = [_difference(frame.text, "fails", "is taken")]
                return
            comparison.settle()
            frame.differences = list(self._differences(frame, cluster, comparison.modelled))
            frame.differences += [] if frame.differences else [_unlisted(breach)]
        else:
            comparison.settle()

    def _differences(
        self, frame: Frame, cluster: Cluster, modelled: list[Event]
    ) -> Iterator[DifferenceView]:
        model, state = self.model, frame.state
        assert state is not None
        if not isinstance(frame.move, Crash) and (found := disagreement(frame.events, modelled)):
            yield _difference("what the callback did", found[1], found[0])
        for worker in range(0 if state.read(rules.down) else model.program.workers):
            actual = cluster.status(worker).frontiers
            for port, times in model.frontiers(state, worker).items():
                if actual[port] != times:
                    subject = f"worker {worker}'s frontier at {port}"
                    shown = frontier_text(times), frontier_text(actual[port])
                    yield _difference(subject, *shown, worker, port.stage)
        allowed = model.enabled(state)
        frame.forbidden = [move for move in frame.enabled if move not in allowed]
        missing = [
            a for a in allowed if a not in frame.enabled and not isinstance(a, Pause | Crash)
        ]
        for move in [*frame.forbidden, *missing]:
            words = ("enabled", "not enabled") if move in missing else ("not enabled", "enabled")
            yield _difference(str(move), *words, move.worker, getattr(move, "stage", None))


class _Comparison(Conformance):
    """The checker's own comparison, for one step from a frame."""

    def __init__(self, follower: Follower, cluster: Cluster, frame: Frame) -> None:
        super().__init__(follower.model, cluster, frame.situations)
        self._follower, self._frame = follower, frame
        self.modelled: list[Event] = []
        if frame.parent is not None:
            self._state = cast(State, frame.parent.state)
            self._in_doubt = dict(frame.parent.memo)

    def settle(self) -> None:
        self._frame.state, self._frame.memo = self._state, self._in_doubt

    def _take(self, action: Action) -> list[Event]:
        frame, before, model = self._frame, self._state, self._model
        if isinstance(action, Crash) and isinstance(frame.move, Crash):
            action = frame.move  # The checker does not care who died, but a reader does.
        if isinstance(action, Notify) and not model.allows(before, action):
            step = self._follower.lenient.step(before, action)
            self._state = step.state
            events = list(events_of(model.program.plan, action.worker, step))
        else:
            events = super()._take(action)
            step = model.step(before, action)
        if action == frame.move:
            rule, compiler = model.rules[type(action)], self._follower.compiler
            bindings = bindings_of(rule, action, step)
            frame.fired = Fired(rule, DATAFLOW.variables, compiler, before, bindings, step.state)
            frame.step = step
        self.modelled += events
        return events


def _difference(
    subject: str, model: str, runtime: str, worker: int | None = None, stage: str | None = None
) -> DifferenceView:
    return DifferenceView(
        subject=cut(subject), worker=worker, stage=stage, model=cut(model), runtime=cut(runtime)
    )


def _unlisted(breach: BreachError) -> DifferenceView:
    return _difference(breach.fault, "as the rules say", breach.explanation)
