"""What the stateful operators share: they collect each time's changes, then take them together."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any, Self

import pointstamp as ps
from pointstamp.incremental import kernels
from pointstamp.incremental.changes import (
    DIFF,
    Changes,
    Columns,
    NotColumnar,
    Row,
    Shape,
    as_columns,
    as_list,
    in_best_form,
    is_few,
)
from pointstamp.incremental.rounds import rounds_of, time_at
from pointstamp.incremental.selection import SELECTED, WHOLE, Selection
from pointstamp.incremental.trace import Trace


class Operator(ps.Vertex):
    """Each input is exchanged by the keys of its shape. `depth` counts the loops around it."""

    wants_arrow = None

    def __init__(self, shapes: Sequence[Shape], depth: int, selection: Selection) -> None:
        self.shapes = shapes
        self.depth = depth
        self.selection = selection
        self.traces: list[Trace] = []
        self.has_batches: set[ps.Time] = set()
        """The times for which columns are waiting."""

    def take_turn(self, by_port: list[Changes], time: ps.Time) -> None:
        """Deal with the changes at a time. Every earlier time has had its turn."""
        raise NotImplementedError

    def on_batch(self, port: int, batch: Changes, time: ps.Time) -> None:
        if len(time.counters) != (self.depth + 1 if self.depth else 0):
            raise ps.JobError("a collection cannot be made in a stream's loop; use its own iterate")
        if self.depth and time.counters[0] != time.epoch:  # It has just entered the loop.
            time = time_at(time.epoch, rounds_of(time))
        self.receive(port, batch, time)

    def receive(self, port: int, batch: Changes, time: ps.Time) -> None:
        self.keep(port, batch, time)
        self.notify_at(time)

    def on_notify(self, time: ps.Time) -> None:
        self.take_turn(list(self._waiting(time)), time)
        self.context.discard_state(time)
        self.has_batches.discard(time)

    def send(self, changes: Changes, time: ps.Time) -> None:
        self.send_batch(WHOLE, changes, time)
        if self.selection.step:
            self.send_batch(SELECTED, self.selection.step(changes), time)

    def keep(self, port: int, batch: Changes, time: ps.Time) -> None:
        shape = self.shapes[port]
        if isinstance(batch, list):
            batch = in_best_form(batch, shape.columns)
        if isinstance(batch, list):
            by_key = self.context.keyed_state("waiting", time)
            for change in batch:
                by_key.setdefault(shape.key_of(change), []).append((port, change))
        else:
            self._batches(port, time).append(batch)
            self.has_batches.add(time)

    def waiting_rows(self, time: ps.Time) -> list[list[Row]]:
        """For each port, the changes that are kept for a time, but for those in batches."""
        by_port: list[list[Row]] = [[] for _ in self.shapes]
        for some in self.context.keyed_state("waiting", time).values():
            for port, change in some:
                by_port[port].append(change)
        return by_port

    def _waiting(self, time: ps.Time) -> Iterator[Changes]:
        for port, rows in enumerate(self.waiting_rows(time)):
            batches = list(self._batches(port, time)) if time in self.has_batches else []
            yield self._together(port, rows, batches)

    def _together(self, port: int, rows: list[Row], batches: list[Columns]) -> Changes:
        """In the form that suits their number."""
        columns = self.shapes[port].columns
        if not batches:
            return in_best_form(rows, columns)
        with suppress(NotColumnar):
            loose = [as_columns(rows, (*columns, DIFF), batches[0].schema)] if rows else []
            together = kernels.concatenated([*batches, *loose])
            return as_list(together) if is_few(together) else together
        return rows + [change for batch in batches for change in as_list(batch)]

    def _batches(self, port: int, time: ps.Time) -> Any:
        return self.context.column_state(f"bulk {port}", self.shapes[port].keys, time)

    def columnar(self, port: int, changes: Changes) -> Columns:
        if not isinstance(changes, list):
            return changes
        return as_columns(changes, (*self.shapes[port].columns, DIFF))

    def net(self, port: int, changes: Columns) -> Columns:
        """A port's changes, consolidated."""
        return changes if self.shapes[port].is_consolidated else kernels.consolidated(changes)

    def new_trace(self, name: str, shape: Shape) -> Trace:
        self.traces.append(Trace(self, name, shape, self.depth))
        return self.traces[-1]

    def checkpoint(self) -> Any:
        return [trace.checkpoint() for trace in self.traces], self.has_batches

    def restore(self, value: Any) -> None:
        traces, self.has_batches = value
        for trace, saved in zip(self.traces, traces, strict=True):
            trace.restore(saved)

    def inherit(self, earlier: Self, is_heir: bool) -> None:
        self.has_batches |= earlier.has_batches
        for trace, earlier_trace in zip(self.traces, earlier.traces, strict=True):
            trace.inherit(earlier_trace)
