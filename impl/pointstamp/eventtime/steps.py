"""The stateless operators on events. They change values, and keep times and keys."""

from collections.abc import Callable, Iterable, Sequence
from itertools import compress
from typing import Any

from pointstamp.eventtime.forms import Event, Record, as_events, rekeyed, value_of
from pointstamp.eventtime.timeline import Timeline
from pointstamp.io.intake.numbering import field_of
from pointstamp.operators.steps import apply_to_each
from pointstamp_spec.vertex import Batch


def mapped(function: Callable[[Any], Any], batch: Batch) -> list[Event]:
    return [
        (position, order, timestamp, result, key)
        for (position, order, timestamp, _, key), result in _with_results(function, batch)
    ]


def flat_mapped(function: Callable[[Any], Iterable[Any]], batch: Batch) -> list[Event]:
    listed = _with_results(lambda value: list(function(value)), batch)
    return [
        (position, (order, index), timestamp, result, key)
        for (position, order, timestamp, _, key), results in listed
        for index, result in enumerate(results)
    ]


def filtered(predicate: Callable[[Any], object], batch: Batch) -> Batch:
    is_kept = [bool(result) for _, result in _with_results(predicate, batch)]
    return list(compress(batch, is_kept)) if isinstance(batch, list) else batch.filter(is_kept)


def keyed_by_function(function: Callable[[Any], Any], batch: Batch) -> list[Event]:
    events = as_events(batch)
    return rekeyed(events, apply_to_each(function, list(map(value_of, events))))


def keyed_by_fields(fields: Sequence[str], columns: Sequence[str] | None, batch: Batch) -> Batch:
    """`columns` are the stream's, if it is known to have some. Its values are then tuples."""
    if not isinstance(batch, list):
        return as_events(batch, fields)

    def key(value: Any) -> Any:
        parts = [
            value[columns.index(name)] if columns else field_of(value, name) for name in fields
        ]
        return parts[0] if len(parts) == 1 else tuple(parts)

    return keyed_by_function(key, batch)


def as_records(timeline: Timeline, batch: Batch) -> list[Record]:
    return [
        Record(key, value, timeline.timestamp(instant))
        for _, _, instant, value, key in as_events(batch)
    ]


def _with_results(function: Callable[[Any], Any], batch: Batch) -> Iterable[tuple[Event, Any]]:
    events = as_events(batch)
    return zip(events, apply_to_each(function, list(map(value_of, events))), strict=True)
