"""Model and runtime have the same enabled actions, frontiers, callbacks and outputs."""

from collections import defaultdict
from typing import cast

from pointstamp.errors import user_traceback
from pointstamp_checker import comparisons
from pointstamp_checker.history import Committed, Crashed, Event, Resumed
from pointstamp_checker.modelled import events_of
from pointstamp_checker.monitors.monitor import BreachError, Monitor
from pointstamp_checker.moves import Ask, DiskFault, Move
from pointstamp_checker.sometimes import SITUATIONS, Situation, Transition
from pointstamp_checker.systems.cluster import Cluster
from pointstamp_model import CopyError, Model, State
from pointstamp_spec import rules
from pointstamp_spec.actions import SUPERVISOR, Action, Commit, Crash, Publish, Recover
from pointstamp_spec.properties import CONFORMANCE


class Conformance(Monitor):
    """Takes each of the runtime's steps in the model too. Raises `CopyError` if it cannot."""

    judges = CONFORMANCE

    def __init__(self, model: Model, cluster: Cluster, situations: set[str]) -> None:
        """The situations that the run meets are added to `situations`."""
        self._model = model
        self._cluster = cluster
        self._situations = situations
        self._can_crash = Crash in model.rules
        self._unmet: defaultdict[type[Action], list[Situation]] = defaultdict(list)
        for situation in SITUATIONS.values():
            for kind in situation.kinds if self._can_crash or not situation.needs_crashes else ():
                self._unmet[kind].append(situation)
        self._state = State({})
        self._in_doubt: dict[int, State] = {}
        """For a commit that a fault cut short, the state if it turns out to have taken effect."""
        self._agreed: dict[int, object] = {}
        """For each worker, the model's frontiers and the status that last agreed with them."""

    def roll_back(self, surviving: list[Event]) -> None:
        """The model crashes and recovers by its own rules."""

    def step(self, move: Move | None, events: list[Event]) -> None:
        has_crashed = self._can_crash and self._follow_failures(events)
        if not has_crashed and not isinstance(move, (Ask, DiskFault)):
            try:
                modelled = self._advance_model(move)
                if events or modelled:
                    comparisons.compare_callbacks(events, modelled)
            except BreachError:
                self._model.vouch()
                raise
            if isinstance(move, Publish):
                comparisons.compare_files(self._model, self._state, events)
        if not (self._can_crash and self._state.read(rules.down)):
            self._compare_frontiers(move)
        comparisons.compare_enabled(self._cluster.enabled(), self._model.enabled(self._state))
        self.reached |= move is not None

    def _compare_frontiers(self, move: Move | None) -> None:
        if move is None or isinstance(move, Recover):
            workers = list(range(self._model.program.workers))
        else:
            workers = [] if move.worker == SUPERVISOR else [move.worker]
        for worker in workers:
            status = self._cluster.status(worker)
            both = self._model.frontiers(self._state, worker), status
            if both != self._agreed.get(worker):  # Most steps change neither.
                comparisons.compare_frontiers(self._model, self._state, worker, status)
                self._agreed[worker] = both

    def _follow_failures(self, events: list[Event]) -> bool:
        """A step that a fault cuts short is not taken in the model, unless it was a commit."""
        for event in events:
            if isinstance(event, Resumed):
                self._state = self._in_doubt.get(event.number, self._state)
                self._in_doubt.clear()
        if not any(isinstance(event, Crashed) for event in events):
            return False
        for event in events:
            if isinstance(event, Committed):
                committed = self._model.step(self._state, Commit()).state
                self._in_doubt[event.number] = self._model.step(committed, Crash(SUPERVISOR)).state
        self._take(Crash(SUPERVISOR))
        return True

    def _advance_model(self, move: Move | None) -> list[Event]:
        try:
            if move is None:
                self._state = self._model.unstarted()
                return self._start()
            events = self._take(cast(Action, move))
            return events + self._start() if isinstance(move, Recover) else events
        except CopyError:
            raise
        except Exception as error:
            cause = user_traceback(error.with_traceback(None))
            explanation = f"Only the model failed. {comparisons.IMPURE}\n{cause}"
            raise self.breach("model failed", explanation) from None

    def _start(self) -> list[Event]:
        starts = [start for start in self._model.starts() if self._model.allows(self._state, start)]
        return [event for start in starts for event in self._take(start)]

    def _take(self, action: Action) -> list[Event]:
        step = self._model.step(self._state, action)
        for situation in self._unmet[type(action)]:
            is_unmet = situation.name not in self._situations
            if is_unmet and situation.holds(
                Transition(self._model, self._state, action, step.state)
            ):
                self._situations.add(situation.name)
        self._state = step.state
        return list(events_of(self._model.program.plan, action.worker, step))
