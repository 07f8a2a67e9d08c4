"""The async map on events. They stay in their epochs, so the stream's reports still hold."""

from dataclasses import replace
from functools import partial

from pointstamp.eventtime.forms import Event, as_events, value_of
from pointstamp.eventtime.wiring import Wires
from pointstamp.operators.async_calls import AsyncCalls
from pointstamp.operators.async_map import AsyncMap
from pointstamp_spec.vertex import Batch


def map_async(wires: Wires, name: str, calls: AsyncCalls) -> Wires:
    (events,) = wires.events._vertex(name, partial(AsyncEventMap, calls))
    return replace(wires, events=events, columns=None, open_columns=frozenset())


class AsyncEventMap(AsyncMap):
    def records_of(self, batch: Batch) -> list[Event]:
        return as_events(batch)

    def results_of(self, records: list[Event]) -> list[Event]:
        results = self.calls.results(list(map(value_of, records)))
        return [
            (position, order, timestamp, result, key)
            for (position, order, timestamp, _, key), result in zip(records, results, strict=True)
        ]
