"""Joins small Arrow batches, since each batch costs some Python whatever its length."""

from itertools import groupby
from operator import attrgetter
from typing import Self

import pyarrow as pa

from pointstamp_spec.time import Time
from pointstamp_spec.vertex import Batch, Vertex


class Rebatch(Vertex):
    """Holds each time's batches until they have so many rows, or that time is over."""

    wants_arrow = True

    def __init__(self, rows: int) -> None:
        self.rows = rows
        self.held: dict[Time, list[Batch]] = {}
        self.counts: dict[Time, int] = {}

    def on_batch(self, port: int, batch: Batch, time: Time) -> None:
        self._hold([batch], time)
        if self.counts[time] >= self.rows:
            self._release(time)
        else:
            self.notify_at(time)

    def on_notify(self, time: Time) -> None:
        if time in self.held:
            self._release(time)

    def inherit(self, earlier: Self, is_heir: bool) -> None:
        if is_heir:
            for time, batches in earlier.held.items():
                self._hold(batches, time)

    def _hold(self, batches: list[Batch], time: Time) -> None:
        self.held.setdefault(time, []).extend(batches)
        self.counts[time] = self.counts.get(time, 0) + sum(map(len, batches))

    def _release(self, time: Time) -> None:
        del self.counts[time]
        for _, run in groupby(self.held.pop(time), attrgetter("schema")):
            alike = list(run)
            self.send_batch(0, alike[0] if len(alike) == 1 else pa.concat_batches(alike), time)
