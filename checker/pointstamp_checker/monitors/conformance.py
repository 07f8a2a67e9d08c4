"""Model and runtime have the same enabled actions, frontiers, callbacks and outputs."""

from collections.abc import Hashable, Iterable, Iterator
from dataclasses import replace

from pointstamp.errors import user_traceback
from pointstamp_checker.history import (
    Completed,
    Event,
    Finished,
    Notified,
    Published,
    Received,
    Requested,
    Sent,
    Started,
)
from pointstamp_checker.monitors.monitor import Monitor
from pointstamp_checker.moves import Move, PolicyMove
from pointstamp_checker.snapshots import difference, records_of
from pointstamp_checker.systems.cluster import Cluster
from pointstamp_checker.systems.observed import Frontiers
from pointstamp_model import CopyError, Model, State, Step
from pointstamp_spec import rules
from pointstamp_spec.actions import Action
from pointstamp_spec.graph import Role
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

    def __init__(self, model: Model, cluster: Cluster) -> None:
        self._model = model
        self._cluster = cluster
        self._plan = model.program.plan
        self._workers = range(model.program.workers)
        self._state = State({})
        self._frontiers: dict[int, tuple[Hashable, Frontiers]] = {}
        self._complete_before: dict[tuple[int, str], int | None] = {}

    def step(self, move: Move | None, events: list[Event]) -> None:
        assert not isinstance(move, PolicyMove)
        self._compare_callbacks(self._advance_model(move), events)
        for event in events:
            if isinstance(event, Completed):
                self._complete_before[event.worker, event.output] = event.epoch
        for worker in self._workers if move is None else [move.worker]:
            self._compare_frontiers(worker)
        self._compare_enabled()
        self.reached |= move is not None

    def _advance_model(self, action: Action | None) -> list[Event]:
        events: list[Event] = []
        try:
            if action is None:
                self._state = self._model.unstarted()
            for each in self._model.starts() if action is None else [action]:
                step = self._model.step(self._state, each)
                self._state = step.state
                events += self._events_of(each.worker, step)
        except CopyError:
            raise
        except Exception as error:
            cause = user_traceback(error.with_traceback(None))
            raise self.breach(
                "model failed", f"Only the model failed. {_IMPURE}\n{cause}"
            ) from None
        return events

    def _events_of(self, worker: int, step: Step) -> Iterator[Event]:
        if step.callback is None:
            return
        kind, name, time, port, payload = step.callback
        stage = self._plan.stages[name]
        if kind == "start":
            yield Started(worker, name, time)
        elif kind == "notify":
            yield Notified(worker, name, time)
        elif kind == "receive":
            assert payload is not None
            records = records_of(payload.thaw())
            if stage.role is Role.OUTPUT:
                yield Published(worker, stage.binding, time.epoch, records)
            else:
                yield Received(worker, name, port, time, records)
        for sending in step.sendings:
            yield Sent(worker, name, sending.port, sending.time, records_of(sending.batch))
        for claim in step.requested:
            if claim.guarantee is not None:
                yield Requested(worker, name, claim.guarantee, claim.capability)

    def _compare_callbacks(self, modelled: list[Event], events: list[Event]) -> None:
        observed: list[Event] = [e for e in events if not isinstance(e, Completed | Finished)]
        for event in list(observed):
            if twin := next((other for other in modelled if _alike(event, other)), None):
                observed.remove(event)
                modelled.remove(twin)
        if observed or modelled:
            raise self.breach(
                "callbacks",
                f"In the runtime {_listed(observed)}, but in the model {_listed(modelled)}. "
                + _IMPURE,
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
        if missing := sorted(map(str, model - runtime)):
            raise self.breach("disabled", f"The runtime lacks what the rules allow: {missing[0]}.")


def _alike(observed: Event, modelled: Event) -> bool:
    """Batches are compared as multisets: a vertex may send from a set, which a copy reorders."""
    if isinstance(observed, Sent):
        observed = replace(observed, as_columns=None)
    if observed == modelled:
        return True
    batches = Sent | Received | Published
    if not isinstance(observed, batches) or not isinstance(modelled, batches):
        return False
    same_place = replace(observed, records=()) == replace(modelled, records=())
    return same_place and not any(difference(observed.records, modelled.records))


def _listed(events: list[Event]) -> str:
    return " and ".join(sorted(map(str, events))) or "no such thing happens"


def _times(frontier: Iterable[Time]) -> str:
    return "{" + ", ".join(sorted(map(str, frontier))) + "}"
