"""Output that depends on the order, or on the batches, in which records arrive."""

from collections.abc import Callable, Hashable
from functools import partial
from typing import Any, NamedTuple

from pointstamp.dataflow.builder import Stateful
from pointstamp.dataflow.flow import blueprint_of
from pointstamp.operators.keyed import ReduceByKey
from pointstamp_checker.counterexample import Counterexample
from pointstamp_checker.diagnosis.rerun import Call, Cause, Probe, Rerun
from pointstamp_checker.divergence import Callback, Parting, differ
from pointstamp_checker.history import Notified, Received, Sent
from pointstamp_checker.snapshots import Records, difference, snapshot
from pointstamp_checker.userland.invariants import brief
from pointstamp_checker.userland.places import Place, declaration_of, definition_of, quoted
from pointstamp_spec.time import Time

ORDER = "arrival order"


class _Arrival(NamedTuple):
    time: Time
    port: int | None = None
    """None for a notification."""
    record: Hashable = None

    def __str__(self) -> str:
        if self.port is None:
            return f"the notification at {self.time}"
        return f"{brief(self.record)} at {self.time}{f' on port {self.port}' * bool(self.port)}"


class _Senders(Probe):
    def __init__(self, stage: str) -> None:
        self._stage = stage
        self.places: dict[Hashable, Place] = {}

    def sending(self, call: Call, record: Any, place: Place | None) -> Any:
        if place and call.stage.name == self._stage:
            self.places.setdefault(snapshot(record), place)
        return record


def find_order_dependence(found: Counterexample, rerun: Rerun) -> Cause | None:
    if (parting := found.parting()) is None:
        return None
    flow, operator = found.scenario.flow, parting.stage.removesuffix("/prepare")
    behaviour = blueprint_of(flow).builder.behaviours.get(operator)
    factory = behaviour.factory if isinstance(behaviour, Stateful) else None
    if isinstance(factory, partial) and factory.func is ReduceByKey:
        place = definition_of(factory.args[0]) or declaration_of(flow, operator)
        return Cause(
            ORDER,
            f"The function given to {operator!r} is not associative and commutative, so its "
            f"result depends on the order in which records arrive.{quoted(place)}\n"
            "For a function that needs them in order, use group_by.",
        )
    if differ(Received, parting.here, parting.there):
        return None
    dependence, advice = _dependence(parting)
    place = _sender(parting, rerun) or declaration_of(flow, operator)
    return Cause(ORDER, f"What {operator!r} sends depends on {dependence}{quoted(place)}\n{advice}")


def _dependence(parting: Parting) -> tuple[str, str]:
    here, there = _arrivals(parting.here), _arrivals(parting.there)
    swapped = next(((a, b) for a, b in zip(here, there, strict=False) if a != b), None)
    if swapped is None:
        return (
            "how its records are cut into batches, which the runtime is free to choose.",
            "Collect them, and send from on_notify.",
        )

    def agree_within(group: Callable[[_Arrival], Any]) -> bool:
        return sorted(here, key=group) == sorted(there, key=group)

    fact = f"Here {swapped[0]} comes before {swapped[1]}, and in the other run after it."
    if agree_within(lambda arrival: tuple(arrival.time)):
        return (
            f"the order in which the records of different times arrive. {fact}",
            "A later time's records may come before an earlier one is complete. Keep them apart, "
            "by time, until on_notify.",
        )
    if agree_within(lambda arrival: (tuple(arrival.time), str(arrival.port))):
        return (
            f"the order in which records arrive at its different ports. {fact}",
            "Collect each port's records, and combine them in on_notify.",
        )
    return (
        f"the order in which its records arrive. {fact}",
        "Collect them, and sort them in on_notify.",
    )


def _arrivals(events: list[Callback]) -> list[_Arrival]:
    arrivals = []
    for event in events:
        if isinstance(event, Notified):
            arrivals.append(_Arrival(event.time))
        elif isinstance(event, Received):
            arrivals += [_Arrival(event.time, event.port, record) for record in event.records]
    return arrivals


def _sender(parting: Parting, rerun: Rerun) -> Place | None:
    """The line that sends a record which only one run has, or else the only line that sends."""
    senders = _Senders(parting.stage)
    rerun.run(senders)
    only_here, only_there = difference(_sent(parting.here), _sent(parting.there))
    places = [senders.places[each] for each in only_here + only_there if each in senders.places]
    if not places and len(set(senders.places.values())) == 1:
        places = list(senders.places.values())
    return places[0] if places else None


def _sent(events: list[Callback]) -> Records:
    return tuple(record for event in events if isinstance(event, Sent) for record in event.records)
