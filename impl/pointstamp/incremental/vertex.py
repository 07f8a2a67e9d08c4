"""What the stateful operators share: they collect each time's changes, then take them together."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any, Self

import pointstamp as ps
from pointstamp.incremental import kernels
from pointstamp.incremental.changes import (
    DIFF,
    Changes,
    Columns,
    NotColumnar,
    Shape,
    as_columns,
    as_list,
    in_best_form,
    is_few,
)
from pointstamp.incremental.rounds import rounds_of, time_at
from pointstamp.incremental.trace import Trace


class Operator(ps.Vertex):
    """Each input is exchanged by the keys of its shape. `depth` counts the loops around it."""

    wants_arrow = None

    def __init__(self, shapes: Sequence[Shape], depth: int) -> None:
        self.shapes = shapes
        self.depth = depth
        self.traces: list[Trace] = []

    def take_turn(self, time: ps.Time) -> None:
        """Deal with what is `waiting` at a time. Every earlier time has had its turn."""
        raise NotImplementedError

    def on_batch(self, port: int, batch: Changes, time: ps.Time) -> None:
        if len(time.counters) != (self.depth + 1 if self.depth else 0):
            raise ps.JobError("a collection cannot be made in a stream's loop; use its own iterate")
        time = time_at(time.epoch, rounds_of(time))
        shape = self.shapes[port]
        if isinstance(batch, list):
            batch = in_best_form(batch, shape.columns)
        if isinstance(batch, list):
            by_key = self.context.keyed_state(f"port {port}", time)
            for change in batch:
                by_key.setdefault(shape.key_of(change), []).append(change)
        else:
            self.context.column_state(f"bulk {port}", shape.keys, time).append(batch)
        self.notify_at(time)

    def on_notify(self, time: ps.Time) -> None:
        self.take_turn(time)
        self.context.discard_state(time)

    def waiting(self, port: int, time: ps.Time) -> Changes:
        """The changes that have come for a time, in the form that suits their number."""
        shape = self.shapes[port]
        by_key = self.context.keyed_state(f"port {port}", time)
        changes = [change for some in by_key.values() for change in some]
        batches = list(self.context.column_state(f"bulk {port}", shape.keys, time))
        if not batches:
            return in_best_form(changes, shape.columns)
        with suppress(NotColumnar):
            names = (*shape.columns, DIFF)
            loose = [as_columns(changes, names, batches[0].schema)] if changes else []
            together = kernels.concatenated([*batches, *loose])
            return as_list(together) if is_few(together) else together
        return changes + [change for batch in batches for change in as_list(batch)]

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
        return [trace.checkpoint() for trace in self.traces]

    def restore(self, value: Any) -> None:
        for trace, saved in zip(self.traces, value, strict=True):
            trace.restore(saved)

    def inherit(self, earlier: Self, is_heir: bool) -> None:
        for trace, earlier_trace in zip(self.traces, earlier.traces, strict=True):
            trace.inherit(earlier_trace)
