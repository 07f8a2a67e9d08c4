"""The async map. It gathers records, and then makes all their calls within one callback.

So between callbacks no call is in flight, and its state is only the records that wait.
"""

from typing import Any, Self

from pointstamp.batches import as_rows
from pointstamp.operators.async_calls import AsyncCalls
from pointstamp_spec.time import Time
from pointstamp_spec.vertex import Batch, Vertex

# The calls thin out at the end of each run. With this many to a lane, that costs little.
CALLS_PER_LANE = 32


class AsyncMap(Vertex):
    wants_arrow = None
    takes_any_record = True

    def __init__(self, calls: AsyncCalls) -> None:
        self.calls = calls
        self.waiting: dict[Time, list[Any]] = {}

    def records_of(self, batch: Batch) -> list[Any]:
        return as_rows(batch)

    def results_of(self, records: list[Any]) -> list[Any]:
        return self.calls.results(records)

    def on_batch(self, port: int, batch: Batch, time: Time) -> None:
        waiting = self.waiting.setdefault(time, [])
        waiting += self.records_of(batch)
        if len(waiting) >= CALLS_PER_LANE * self.calls.concurrency:
            self._send_results(time)
        else:
            self.notify_at(time)

    def on_notify(self, time: Time) -> None:
        self._send_results(time)

    def checkpoint(self) -> Any:
        return self.waiting or None

    def restore(self, value: Any) -> None:
        self.waiting = value or {}

    def inherit(self, earlier: Self, is_heir: bool) -> None:
        for time, records in earlier.waiting.items() if is_heir else ():
            self.waiting.setdefault(time, []).extend(records)

    def _send_results(self, time: Time) -> None:
        if records := self.waiting.pop(time, None):
            self.send_batch(0, self.results_of(records), time)
