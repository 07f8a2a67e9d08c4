"""The comparisons of the runtime with the model. Each raises a breach of conformance."""

from collections.abc import Iterable

from pointstamp_checker.history import Completed, Event, Released
from pointstamp_checker.modelled import disagreement
from pointstamp_checker.monitors.monitor import BreachError
from pointstamp_checker.moves import Move
from pointstamp_checker.snapshots import difference, records_of, show
from pointstamp_checker.systems.observed import Status
from pointstamp_model import Model, State
from pointstamp_spec import recovery
from pointstamp_spec.actions import Crash, Pause
from pointstamp_spec.properties import CONFORMANCE
from pointstamp_spec.time import Time

IMPURE = (
    "Each runs its own copy of the vertex, so they also differ if it reads a clock, a random "
    "source or a global that changes, or alters a record that it has sent."
)


def compare_callbacks(observed: Iterable[Event], modelled: Iterable[Event]) -> None:
    if found := disagreement(observed, modelled):
        explanation = f"In the runtime {found[0]}, but in the model {found[1]}. {IMPURE}"
        raise BreachError(CONFORMANCE, "callbacks", explanation)


def compare_files(model: Model, state: State, events: Iterable[Event]) -> None:
    for file in events:
        if isinstance(file, Released) and file.records is not None:
            modelled = [
                (message.pointstamp.time.epoch, record)
                for message in state.read(recovery.published)
                if message.pointstamp.location.stage == model.program.plan.outputs[file.output].name
                for record in records_of(message.payload.thaw())
            ]
            only_runtime, only_model = difference(file.records, modelled)
            if only_runtime or only_model:
                raise BreachError(
                    CONFORMANCE,
                    "publication",
                    f"In output {file.output!r}, by epoch and record, only the runtime has "
                    f"published {show(only_runtime)}, and only the model {show(only_model)}.",
                )


def compare_frontiers(model: Model, state: State, worker: int, status: Status) -> None:
    observed, modelled = status.frontiers, model.frontiers(state, worker)
    if observed != modelled:
        port = next(port for port in modelled if observed[port] != modelled[port])
        raise BreachError(
            CONFORMANCE,
            "frontiers",
            f"On worker {worker}, the frontier at port {port.port} of {port.stage!r} is "
            f"{frontier_text(observed[port])} in the runtime, but "
            f"{frontier_text(modelled[port])} in the model.",
        )
    for port, reported in status.complete_before.items():
        frontier = modelled[port]
        if reported != (min(frontier).epoch if frontier else None):
            completed = Completed(worker, model.program.plan.stages[port.stage].binding, reported)
            explanation = f"Worker {worker} says that {completed}, but its frontier there is"
            raise BreachError(
                CONFORMANCE, "completion", f"{explanation} {frontier_text(frontier)}."
            )


def compare_enabled(in_runtime: Iterable[Move], in_model: Iterable[Move]) -> None:
    runtime, model = set(in_runtime), set(in_model)
    if runtime == model:
        return
    if extra := sorted(map(str, runtime - model)):
        explanation = f"The runtime allows what the rules forbid: {extra[0]}."
        raise BreachError(CONFORMANCE, "enabled", explanation)
    # Whether to begin a checkpoint, or to crash, is the schedule's choice.
    if missing := sorted(str(a) for a in model - runtime if not isinstance(a, (Pause, Crash))):
        explanation = f"The runtime lacks what the rules allow: {missing[0]}."
        raise BreachError(CONFORMANCE, "disabled", explanation)


def frontier_text(frontier: Iterable[tuple[int, tuple[int, ...]]]) -> str:
    return "{" + ", ".join(sorted(str(Time(*time)) for time in frontier)) + "}"
