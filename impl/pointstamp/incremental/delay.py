"""Operators that move changes to a later time, or tell their time. They keep nothing."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np
import pyarrow as pa

import pointstamp as ps
from pointstamp.incremental.changes import Changes, Shape
from pointstamp.incremental.rounds import by_rounds, rounds_of, time_at


class Stateless(ps.Vertex):
    wants_arrow = None

    def checkpoint(self) -> None:
        pass

    def restore(self, value: Any) -> None:
        pass

    def inherit(self, earlier: Self, is_heir: bool) -> None:
        pass


class WithEpoch(Stateless):
    """Puts each change's epoch before its fields."""

    def __init__(self, column: str) -> None:
        self.column = column

    def on_batch(self, port: int, batch: Changes, time: ps.Time) -> None:
        if isinstance(batch, list):
            self.send_batch(0, [(time.epoch, *change) for change in batch], time)
        else:
            epochs = pa.repeat(time.epoch, len(batch))
            self.send_batch(0, batch.add_column(0, self.column, epochs), time)


class Delay(Stateless):
    """By some epochs."""

    def __init__(self, epochs: int) -> None:
        self.epochs = epochs

    def on_batch(self, port: int, batch: Changes, time: ps.Time) -> None:
        self.send_batch(0, batch, ps.Time(time.epoch + self.epochs))


class Postpone(Stateless):
    """By some rounds of the innermost loop, which depend on the shape's one key."""

    def __init__(self, shape: Shape, rounds_for: Callable[[Any], int]) -> None:
        self.shape = shape
        self.rounds_for = rounds_for

    def on_batch(self, port: int, batch: Changes, time: ps.Time) -> None:
        if isinstance(batch, list):
            for change in batch:
                self.send_by(0, change, self.after(time, self.wait(self.shape.key_of(change))))
            return
        values = batch[self.shape.keys[0]].dictionary_encode(null_encoding="encode")
        waits = np.array([self.wait(value) for value in values.dictionary.to_pylist()], np.int64)
        for (wait,), part in by_rounds(batch, [waits[values.indices.to_numpy()]]):
            self.send_batch(0, part, self.after(time, wait))

    def wait(self, value: Any) -> int:
        rounds = self.rounds_for(value)
        if not isinstance(rounds, int) or rounds < 0:
            raise ps.JobError(f"{value!r} cannot be postponed by {rounds!r} rounds")
        return rounds

    def after(self, time: ps.Time, wait: int) -> ps.Time:
        *outer, innermost = rounds_of(time)
        return time_at(time.epoch, (*outer, innermost + wait))
