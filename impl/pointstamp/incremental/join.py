"""Joins.

A join is bilinear: a change on one side meets every change that the other side has had. Each pair
gives one change, whose diff is the product of the two, at the first rounds at which both have taken
effect. A change joins its own side's trace only afterwards, so each pair meets exactly once.
"""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa

import pointstamp as ps
from pointstamp.incremental import kernels
from pointstamp.incremental.changes import (
    DIFF,
    Changes,
    Columns,
    Names,
    NotColumnar,
    Row,
    Shape,
    greatest_diff,
    is_few,
    picker,
)
from pointstamp.incremental.rounds import (
    Rounds,
    by_rounds,
    least_upper_bound,
    least_upper_bounds,
    rounds_of,
    time_at,
)
from pointstamp.incremental.run import sorted_by
from pointstamp.incremental.trace import Found
from pointstamp.incremental.vertex import Operator

LEFT, RIGHT = 0, 1

Results = list[tuple[Rounds, Changes]]


class Join(Operator):
    """A result has the left row's fields, then those of the right one that are not keys."""

    remembered: Sequence[int] = (LEFT, RIGHT)

    def __init__(self, shapes: Sequence[Shape], depth: int, columns: Names) -> None:
        super().__init__(shapes, depth)
        self.columns = columns
        self.sides = self.new_trace("left", shapes[LEFT]), self.new_trace("right", shapes[RIGHT])
        right = shapes[RIGHT]
        self.extras = [name for name in right.columns if name not in right.keys]
        self.extras_of = picker([right.columns.index(name) for name in self.extras])
        self.epoch: int | None = None
        """The latest that has had a turn. No earlier one has any change still to come."""

    def on_batch(self, port: int, batch: Changes, time: ps.Time) -> None:
        # Within an epoch, pairs may meet in any order. So a few changes need not wait their turn.
        if time.epoch == self.epoch and is_few(batch):
            self.take(port, batch, time)
        else:
            super().on_batch(port, batch, time)

    def take_turn(self, time: ps.Time) -> None:
        self.epoch = time.epoch
        for port in (RIGHT, LEFT):
            self.take(port, self.waiting(port, time), time)

    def take(self, port: int, changes: Changes, time: ps.Time) -> None:
        results, rounds = None, rounds_of(time)
        if not isinstance(changes, list) and not is_few(changes):
            with suppress(NotColumnar):
                results = self.take_columns(port, changes, rounds)
        if results is None:
            results = self.take_rows(port, changes, rounds)
        for later, batch in results:
            self.send_batch(0, batch, time_at(time.epoch, later))

    def take_rows(self, port: int, changes: Changes, now: Rounds) -> Results:
        own, opposite = self.sides[port], self.sides[1 - port]
        results: dict[Rounds, list[Row]] = {}
        for key, counts in self.shapes[port].grouped(changes).items():
            for other, rounds, other_diff in opposite.history(key):
                pairs = results.setdefault(least_upper_bound(now, rounds), [])
                for row, diff in counts.items():
                    left, right = (row, other) if port == LEFT else (other, row)
                    pairs.append((*left, *self.extras_of(right), diff * other_diff))
            if port in self.remembered:
                own.add(key, counts, now)
        own.tidy()
        return list(results.items())

    def take_columns(self, port: int, changes: Columns, now: Rounds) -> Results:
        own, opposite = self.sides[port], self.sides[1 - port]
        keys = self.shapes[port].keys
        changes = sorted_by(self.net(port, changes), keys)
        results: Results = []
        for found in opposite.find_all(ps.row_hashes(changes, keys)):
            results += self.paired(port, changes.take(found.asked), found, now)
        if port in self.remembered:
            own.add_all(changes, now)
        return results

    def paired(self, port: int, changes: Columns, found: Found, now: Rounds) -> Results:
        """`changes` has one row for each that was found, whose key has the same hash."""
        left, right = (changes, found.changes) if port == LEFT else (found.changes, changes)
        match = np.ones(len(left), np.bool_)
        for key in self.shapes[port].keys:
            if left[key].type != right[key].type:
                raise NotColumnar
            match &= kernels.are_equal(left[key], right[key])
        kernels.require_to_fit(greatest_diff(left) * greatest_diff(right))
        diffs = pa.array(left[DIFF].to_numpy() * right[DIFF].to_numpy())
        fields = [*left.columns[:-1], *(right[name] for name in self.extras), diffs]
        pairs = pa.RecordBatch.from_arrays(fields, names=[*self.columns, DIFF])
        rounds = [column[match] for column in least_upper_bounds(found.rounds, now)]
        return list(by_rounds(kernels.where(pairs, match), rounds))

    def checkpoint(self) -> Any:
        return super().checkpoint(), self.epoch

    def restore(self, value: Any) -> None:
        traces, self.epoch = value
        super().restore(traces)


class Lookup(Join):
    """The left side is forgotten at once, so it sees the right one as that is in its epoch."""

    remembered = (RIGHT,)
