"""Streams of events."""

from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from pointstamp.batches import Columns
from pointstamp.dataflow.column_stream import ColumnStream
from pointstamp.dataflow.pacts import Exchange
from pointstamp.dataflow.signposts import signpost
from pointstamp.dataflow.stream import Stream, no_key
from pointstamp.errors import FlowError
from pointstamp.eventtime import column_events, steps
from pointstamp.eventtime.async_map import map_async
from pointstamp.eventtime.forms import Record, values_of
from pointstamp.eventtime.reports import Watermarks
from pointstamp.eventtime.wiring import Wires, merged
from pointstamp.operators.async_calls import DEFAULT_CONCURRENCY, AsyncCalls
from pointstamp.operators.column_steps import Formula
from pointstamp.streams.events import publish

if TYPE_CHECKING:
    from pointstamp.eventtime.keyed_events import KeyedEvents


@signpost(
    "window compute simultaneous interval_join join_table",
    "call key_by(...) first. With no argument, it keeps the key that the events have, if any",
)
class Events:
    """Records with event times and a low watermark, from `Dataflow.events`.

    Functions are given a record's value. Its timestamp and its key stay as they are.
    """

    def __init__(self, wires: Wires) -> None:
        self._wires = wires

    def map(self, function: Callable[[Any], Any], *, name: str | None = None) -> "Events":
        """The function's result for each value."""
        return self._each("map", function, steps.mapped, name)

    def flat_map(
        self, function: Callable[[Any], Iterable[Any]], *, name: str | None = None
    ) -> "Events":
        """All the items of the function's result for each value."""
        return self._each("flat_map", function, steps.flat_mapped, name)

    def filter(self, predicate: Callable[[Any], object], *, name: str | None = None) -> "Events":
        """The records for whose value the predicate is true."""
        return self._each("filter", predicate, steps.filtered, name, self._wires.columns)

    def map_async(
        self,
        function: Callable[..., Awaitable[Any]],
        *,
        concurrency: int = DEFAULT_CONCURRENCY,
        timeout: float | None = None,
        retries: int = 0,
        client: Callable[[], Any] | None = None,
        name: str | None = None,
    ) -> "Events":
        """An async function's result for each value. See `Stream.map_async`."""
        name = self._wires.events._name_for("map_async", function, name)
        calls = AsyncCalls(function, concurrency, timeout, retries, client)
        return Events(map_async(self._wires, name, calls))

    def concat(self, *others: "Events", name: str | None = None) -> "Events":
        """The records of all these streams. The watermark waits for each that is not idle."""
        name = self._wires.name(name, "concat_events")
        return Events(merged(name, [wires_of(each, name) for each in (self, *others)]))

    def key_by(self, *key: str | Callable[[Any], Any]) -> "KeyedEvents":
        """Give each record a key, for one consumer: a function of its value, or some columns.

        With no argument it keeps the key that it has, such as that of the window it came from.
        """
        from pointstamp.eventtime.keyed_events import KeyedEvents  # Each leads to the other.

        return KeyedEvents(self._wires, key)

    # On columns, with no Python for each row. Formulas are those of `ColumnStream`.

    def to_columns(self, columns: Columns, *, name: str | None = None) -> "Events":
        """The values as columns, declared as for `Dataflow.events`."""
        return Events(column_events.to_columns(self._wires, columns, name))

    def select(self, *columns: str | Mapping[str, str], name: str | None = None) -> "Events":
        """Only these columns. ``{"new": "old"}`` selects one under a new name."""
        return Events(column_events.select(self._wires, columns, name))

    def where(self, condition: Formula, *, name: str | None = None) -> "Events":
        """The rows for which the formula is true."""
        return Events(column_events.where(self._wires, condition, name))

    def derive(
        self,
        formulas: Mapping[str, Formula] | None = None,
        /,
        *,
        name: str | None = None,
        **more: Formula,
    ) -> "Events":
        """Add or replace columns, given as keywords or as a dictionary."""
        return Events(column_events.derive(self._wires, {**(formulas or {}), **more}, name))

    # Back to ordinary streams

    def values(self) -> Stream[Any]:
        """The values, without their times."""
        wires = self._wires
        values = wires.step(wires.name(None, "values"), values_of).events
        return values._like(values._taps, wires.columns)

    def columns(self) -> ColumnStream:
        """The values of a stream that has columns, without their times."""
        if self._wires.columns is None:
            raise FlowError("these events have no columns; use values().to_columns({...})")
        values = self.values()
        return ColumnStream(values._builder, (), values._taps, values._layout)

    def records(self) -> Stream[Record]:
        """A ``(key, value, timestamp)`` for each."""
        wires = self._wires
        convert = partial(steps.as_records, wires.timeline)
        records = wires.step(wires.name(None, "records"), convert).events
        return records._like(records._taps, Record._fields)

    def watermarks(self, *, name: str | None = None) -> Stream[Any]:
        """The low watermark, in each epoch by whose end it has moved, but for the input's end."""
        wires = self._wires
        name = wires.name(name, "watermarks")
        reports = wires.reports._routed(Exchange(name, no_key))
        return reports._vertex(name, partial(Watermarks, wires.timeline))[0]

    @property
    def late(self) -> Stream[Any]:
        """The records that were found to be late on the way here."""
        first, *others = self._wires.late
        return first.concat(*others) if others else first

    def output(
        self, name: str, columns: Sequence[str] | None = None, *, order_dependent: bool = False
    ) -> None:
        """Make the values an output of the flow. See `Stream.output`."""
        self.values().output(name, columns, order_dependent=order_dependent)

    def publish(self, name: str) -> None:
        """Make the records and the low watermark an output, to be bound to a ``stream://`` URL."""
        publish(self.records(), self._wires, name)

    def _each(
        self,
        kind: str,
        function: Callable[[Any], Any],
        transform: Callable[[Any, Any], Any],
        name: str | None,
        columns: Sequence[str] | None = None,
    ) -> "Events":
        name = self._wires.events._name_for(kind, function, name)
        return Events(self._wires.step(name, partial(transform, function), columns))


def wires_of(events: object, user: str) -> Wires:
    if not isinstance(events, Events):
        raise FlowError(f"{user!r} needs a stream of events, not {events!r}")
    return events._wires
