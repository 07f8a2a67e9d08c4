"""Joins.

A join is bilinear: a change on one side meets every change that the other side has had. Each pair
gives one change, whose diff is the product of the two, at the first rounds at which both have taken
effect. A change joins its own side's trace only afterwards, so each pair meets exactly once.
Within an epoch they may meet in any order, so a few changes need not wait for their turn.
"""

from collections.abc import Sequence
from contextlib import suppress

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
    is_few_enough,
    picker,
)
from pointstamp.incremental.eager import EagerOperator
from pointstamp.incremental.rounds import (
    Rounds,
    by_rounds,
    least_upper_bound,
    least_upper_bounds,
    rounds_of,
    time_at,
)
from pointstamp.incremental.run import sorted_by
from pointstamp.incremental.selection import Selection
from pointstamp.incremental.trace import Found

LEFT, RIGHT = 0, 1

Results = list[tuple[Rounds, Changes]]


class Join(EagerOperator):
    """A result has the left row's fields, then those of the right one that are not keys."""

    remembered: Sequence[int] = (LEFT, RIGHT)

    def __init__(
        self, shapes: Sequence[Shape], depth: int, selection: Selection, columns: Names
    ) -> None:
        super().__init__(shapes, depth, selection)
        self.columns = columns
        self.sides = self.new_trace("left", shapes[LEFT]), self.new_trace("right", shapes[RIGHT])
        right = shapes[RIGHT]
        self.extras = [name for name in right.columns if name not in right.keys]
        self.extras_of = picker([right.columns.index(name) for name in self.extras])

    def took_early(self, by_port: list[list[Row]], time: ps.Time) -> bool:
        """A change with many matches waits, in case another comes that cancels it."""
        matches = 0
        for port, changes in enumerate(by_port):
            for change in changes:
                matches += self.sides[1 - port].size_of(self.shapes[port].key_of(change))
        if not is_few_enough(matches):
            return False
        self.take_turn(by_port, time)
        return True

    def take_turn(self, by_port: list[Changes], time: ps.Time) -> None:
        for port in (RIGHT, LEFT):
            if len(by_port[port]):
                self.take(port, by_port[port], time)

    def take(self, port: int, changes: Changes, time: ps.Time) -> None:
        results, rounds = None, rounds_of(time)
        if not isinstance(changes, list) and not is_few(changes):
            with suppress(NotColumnar):
                results = self.take_columns(port, changes, rounds)
        if results is None:
            results = self.take_rows(port, changes, rounds)
        for later, batch in results:
            self.send(batch, time_at(time.epoch, later))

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


class Lookup(Join):
    """The left side is forgotten at once, so it sees the right one as that is in its epoch."""

    remembered = (RIGHT,)
    is_eager = False
