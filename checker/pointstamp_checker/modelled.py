"""The model's steps as events, and their comparison with the runtime's."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from pointstamp_checker.history import (
    Event,
    Notified,
    Published,
    Received,
    Requested,
    Sent,
    Started,
)
from pointstamp_checker.snapshots import difference, records_of
from pointstamp_model import Step
from pointstamp_spec.graph import Role
from pointstamp_spec.plan import Plan

_OF_CALLBACKS = Started | Received | Notified | Sent | Requested | Published


def events_of(plan: Plan, worker: int, step: Step) -> Iterator[Event]:
    if step.callback is None:
        return
    kind, name, time, port, payload = step.callback
    stage = plan.stages[name]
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
        yield Sent(worker, name, sending.port, sending.time, records_of(sending.batch.thaw()))
    for claim in step.requested:
        if claim.guarantee is not None:
            yield Requested(worker, name, claim.guarantee, claim.capability)


def disagreement(observed: Iterable[Event], modelled: Iterable[Event]) -> tuple[str, str] | None:
    """What only the runtime's callbacks did and what only the model's did, if they differ."""
    only_observed, only_modelled = [], list(modelled)
    for event in observed:
        if twin := next((other for other in only_modelled if _alike(event, other)), None):
            only_modelled.remove(twin)
        elif isinstance(event, _OF_CALLBACKS):
            only_observed.append(event)
    if only_observed or only_modelled:
        return _listed(only_observed), _listed(only_modelled)
    return None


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


def _listed(events: Iterable[Event]) -> str:
    return " and ".join(sorted(map(str, events))) or "no such thing happens"
