"""Model and runtime have the same enabled actions, frontiers, callbacks and outputs."""

from collections.abc import Hashable, Iterable

from pointstamp.errors import user_traceback
from pointstamp_checker.history import Committed, Completed, Crashed, Event, Released, Resumed
from pointstamp_checker.modelled import disagreement, events_of
from pointstamp_checker.monitors.monitor import Monitor
from pointstamp_checker.moves import Move
from pointstamp_checker.snapshots import difference, records_of, show
from pointstamp_checker.sometimes import SITUATIONS, Transition
from pointstamp_checker.systems.cluster import Cluster
from pointstamp_checker.systems.observed import Frontiers
from pointstamp_model import CopyError, Model, State
from pointstamp_spec import recovery, rules
from pointstamp_spec.actions import SUPERVISOR, Action, Commit, Crash, Pause, Recover
from pointstamp_spec.pointstamps import Location
from pointstamp_spec.properties import CONFORMANCE
from pointstamp_spec.time import Time

_IMPURE = (
    "Each runs its own copy of the vertex, so they also differ if it reads a clock, a random "
    "source or a global that changes, or alters a record that it has sent."
)


class Conformance(Monitor):
    """Takes each of the runtime's steps in the model too. Raises `CopyError` if it cannot."""

    judges = CONFORMANCE

    def __init__(self, model: Model, cluster: Cluster, situations: set[str]) -> None:
        """The situations that the run meets are added to `situations`."""
        self._situations = situations
        self._model = model
        self._cluster = cluster
        self._plan = model.program.plan
        self._workers = range(model.program.workers)
        self._state = State({})
        self._frontiers: dict[int, tuple[Hashable, Frontiers]] = {}
        self._complete_before: dict[tuple[int, str], int | None] = {}
        self._in_doubt: dict[int, State] = {}
        """For a commit that a fault cut short, the state if it turns out to have taken effect."""

    def roll_back(self, surviving: list[Event]) -> None:
        """The model crashes and recovers by its own rules."""

    def step(self, move: Move | None, events: list[Event]) -> None:
        for event in events:
            if isinstance(event, Completed):
                self._complete_before[event.worker, event.output] = event.epoch
            elif isinstance(event, Resumed):
                self._state = self._in_doubt.get(event.number, self._state)
                self._in_doubt.clear()
        if any(isinstance(event, Crashed) for event in events):
            self._crash(events)
        elif move is None or isinstance(move, Action):
            self._compare_callbacks(events, self._advance_model(move))
            self._compare_files(events)
        if not self._state.read(rules.down):
            for worker in self._workers:
                if move is None or isinstance(move, Recover) or worker == move.worker:
                    self._compare_frontiers(worker)
        self._compare_enabled()
        self.reached |= move is not None

    def _crash(self, events: list[Event]) -> None:
        """A step that a fault cuts short is not taken in the model, unless it was a commit."""
        for event in events:
            if isinstance(event, Committed):
                committed = self._model.step(self._state, Commit()).state
                self._in_doubt[event.number] = self._model.step(committed, Crash(SUPERVISOR)).state
        self._take(Crash(SUPERVISOR))
        self._complete_before.clear()

    def _advance_model(self, action: Action | None) -> list[Event]:
        try:
            if action is None:
                self._state = self._model.unstarted()
            events = self._take(action) if action else []
            for start in (
                self._model.starts() if action is None or isinstance(action, Recover) else ()
            ):
                if self._model.allows(self._state, start):
                    events += self._take(start)
        except CopyError:
            raise
        except Exception as error:
            cause = user_traceback(error.with_traceback(None))
            raise self.breach(
                "model failed", f"Only the model failed. {_IMPURE}\n{cause}"
            ) from None
        return events

    def _take(self, action: Action) -> list[Event]:
        step = self._model.step(self._state, action)
        transition = Transition(self._model, self._state, action, step.state)
        for each in SITUATIONS.values():
            if isinstance(action, each.kinds) and each.holds(transition):
                self._situations.add(each.name)
        self._state = step.state
        return list(events_of(self._plan, action.worker, step))

    def _compare_callbacks(self, observed: list[Event], modelled: list[Event]) -> None:
        if found := disagreement(observed, modelled):
            raise self.breach(
                "callbacks", f"In the runtime {found[0]}, but in the model {found[1]}. {_IMPURE}"
            )

    def _compare_files(self, events: list[Event]) -> None:
        for file in events:
            if isinstance(file, Released) and file.records is not None:
                modelled = [
                    (message.pointstamp.time.epoch, record)
                    for message in self._state.read(recovery.published)
                    if message.pointstamp.location.stage == self._plan.outputs[file.output].name
                    for record in records_of(message.payload.thaw())
                ]
                only_runtime, only_model = difference(file.records, modelled)
                if only_runtime or only_model:
                    raise self.breach(
                        "publication",
                        f"In output {file.output!r}, by epoch and record, only the runtime has "
                        f"published {show(only_runtime)}, and only the model {show(only_model)}.",
                    )

    def _compare_frontiers(self, worker: int) -> None:
        modelled = self._model_frontiers(worker)
        for location, frontier in self._cluster.status(worker).frontiers.items():
            if frontier != modelled[location]:
                raise self.breach(
                    "frontiers",
                    f"On worker {worker}, the frontier at port {location.port} of "
                    f"{location.stage!r} is {_times(frontier)} in the runtime, but "
                    f"{_times(modelled[location])} in the model.",
                )
        for output, stage in self._plan.outputs.items():
            frontier = modelled[Location(stage.name, "in")]
            reported = self._complete_before.get((worker, output), 0)
            if reported != min((time.epoch for time in frontier), default=None):
                raise self.breach(
                    "completion",
                    f"Worker {worker} says that {Completed(worker, output, reported)}, but its "
                    f"frontier there is {_times(frontier)}.",
                )

    def _model_frontiers(self, worker: int) -> Frontiers:
        view = self._state.read(rules.view, worker)
        if worker not in self._frontiers or self._frontiers[worker][0] != view:
            ports = [port for name in self._plan.stages for port in self._model.order.inputs(name)]
            frontiers = {port: self._model.frontier(self._state, worker, port) for port in ports}
            self._frontiers[worker] = view, frontiers
        return self._frontiers[worker][1]

    def _compare_enabled(self) -> None:
        runtime, model = set(self._cluster.enabled()), set(self._model.enabled(self._state))
        if extra := sorted(map(str, runtime - model)):
            raise self.breach("enabled", f"The runtime allows what the rules forbid: {extra[0]}.")
        # Whether to begin a checkpoint, or to crash, is the schedule's choice.
        if missing := sorted(str(a) for a in model - runtime if not isinstance(a, Pause | Crash)):
            raise self.breach("disabled", f"The runtime lacks what the rules allow: {missing[0]}.")


def _times(frontier: Iterable[Time]) -> str:
    return "{" + ", ".join(sorted(map(str, frontier))) + "}"
