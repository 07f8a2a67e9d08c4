"""The model's steps as events, and their comparison with the runtime's."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache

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
from pointstamp_model.callbacks import Callback
from pointstamp_model.context import Sending
from pointstamp_spec.graph import Role
from pointstamp_spec.plan import Plan
from pointstamp_spec.pointstamps import Claim

_OF_CALLBACKS = (Started, Received, Notified, Sent, Requested, Published)


def events_of(plan: Plan, worker: int, step: Step) -> Sequence[Event]:
    if step.callback is None:
        return ()
    stage = plan.stages[step.callback.stage]
    output = stage.binding if stage.role is Role.OUTPUT else None
    return _events(worker, step.callback, output, step.sendings, step.requested)


@lru_cache(maxsize=4096)
def _events(
    worker: int,
    callback: Callback,
    output: str | None,
    sendings: tuple[Sending, ...],
    requested: frozenset[Claim],
) -> tuple[Event, ...]:
    events = list(_calling(worker, callback, output))
    for port, time, batch in sendings:
        events.append(Sent(worker, callback.stage, port, time, records_of(batch.thaw())))
    for stage, guarantee, capability in requested:
        if guarantee is not None:
            events.append(Requested(worker, stage, guarantee, capability))
    return tuple(events)


def _calling(worker: int, callback: Callback, output: str | None) -> Iterator[Event]:
    kind, name, time, port, payload = callback
    if kind == "start":
        yield Started(worker, name, time)
    elif kind == "notify":
        yield Notified(worker, name, time)
    elif kind == "receive":
        assert payload is not None
        records = records_of(payload.thaw())
        if output is None:
            yield Received(worker, name, port, time, records)
        else:
            yield Published(worker, output, time.epoch, records)


def disagreement(observed: Iterable[Event], modelled: Iterable[Event]) -> tuple[str, str] | None:
    """What only the runtime's callbacks did and what only the model's did, if they differ."""
    of_callbacks = [event for event in observed if isinstance(event, _OF_CALLBACKS)]
    only_modelled = list(modelled)
    if of_callbacks == only_modelled:
        return None
    only_observed = []
    for event in of_callbacks:
        if twin := next((other for other in only_modelled if _alike(event, other)), None):
            only_modelled.remove(twin)
        else:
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
