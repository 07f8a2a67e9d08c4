"""Reductions: an arbitrary function of each key's rows.

To *visit* a key at some rounds is to add up its input as of then, apply the function, and send the
difference from what its output adds up to. A key is visited when its input changes. That is not
enough in a loop: the key's history may have changes that do not precede this one, and the sum that
includes both is new too. So a visit books further ones, at the earliest rounds where that happens.

No others are needed. Suppose that the output is wrong somewhere, and take the last visit that
precedes those rounds. It left the output right, so some change must precede them and not the visit.
But then the visit booked a later one, which precedes them too.

A minimum or a maximum needs still fewer. Call a key *settled* if it has no visit booked for now,
and its output has no change at later rounds. A row that loses to a settled key's result then loses
in all those rounds, so it may come or go without a visit.
"""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np

import pointstamp as ps
from pointstamp.incremental import kernels
from pointstamp.incremental.changes import (
    DIFF,
    Changes,
    Columns,
    Counts,
    Names,
    NotColumnar,
    Row,
    Shape,
    add_to,
    in_best_form,
)
from pointstamp.incremental.reducers import Reducer
from pointstamp.incremental.rounds import (
    Rounds,
    by_rounds,
    earliest,
    least_upper_bound,
    least_upper_bounds,
    precedes,
    rounds_of,
    time_at,
    which_precede,
)
from pointstamp.incremental.run import Hashes, sorted_by
from pointstamp.incremental.trace import Trace
from pointstamp.incremental.vertex import Operator

CHANGES, VISITS = 0, 1
"""Booked visits wait as if they had come by a second port, as rows that are only keys."""


class Reduce(Operator):
    """The rows that come in, and those that go out, start with their keys."""

    def __init__(
        self, shapes: Sequence[Shape], depth: int, reducer: Reducer, columns: Names
    ) -> None:
        (shape,) = shapes
        super().__init__([shape, Shape(shape.keys, shape.keys)], depth)
        self.keys = shape.keys
        self.reducer = reducer
        self.columns = columns
        self.input = self.new_trace("input", shape)
        self.output = self.new_trace("output", Shape(columns, shape.keys))

    def take_turn(self, time: ps.Time) -> None:
        changes = self.waiting(CHANGES, time)
        visits = self.waiting(VISITS, time) if self.depth else []
        if self.reducer.is_columnar and not (type(changes) is type(visits) is list):
            with suppress(NotColumnar):
                self.take_columns(changes, visits, time)
                return
        self.take_rows(changes, visits, time)

    def book(self, keys: Changes, epoch: int, rounds: Rounds) -> None:
        self.on_batch(VISITS, keys, time_at(epoch, rounds))

    # One key at a time

    def take_rows(self, changes: Changes, visits: Changes, time: ps.Time) -> None:
        now = rounds_of(time)
        changed = self.shapes[CHANGES].grouped(changes)
        booked = self.shapes[VISITS].grouped(visits)
        results: list[Row] = []
        bookings: dict[Rounds, list[Row]] = {}
        for key in booked | changed:
            fields = (key,) if len(self.keys) == 1 else key
            if key in changed:
                self.input.add(key, changed[key], now)
            later: set[Rounds] = set()
            sent = _sum_as_of(self.output.history(key), now, later)
            is_settled = not later and key not in booked
            if is_settled and self.all_lose(fields, changed[key], sent):
                continue
            rows = _sum_as_of(self.input.history(key), now, later)
            difference = {row: -count for row, count in sent.items()}
            for row in self.results_for(fields, rows):
                add_to(difference, row, 1)
            if difference:
                self.output.add(key, difference, now)
                results += [(*row, diff) for row, diff in difference.items()]
            for rounds in earliest([least_upper_bound(now, rounds) for rounds in later]):
                bookings.setdefault(rounds, []).append((*fields, 1))
        self.input.tidy()
        self.output.tidy()
        self.send_batch(0, in_best_form(results, self.columns), time)
        for rounds, keys in bookings.items():
            self.book(keys, time.epoch, rounds)

    def results_for(self, fields: Row, rows: Counts) -> Iterable[Row]:
        try:
            return self.reducer.on_rows(fields, rows) if rows else ()
        except Exception as error:
            error.add_note(f"The key was {fields!r:.500}")
            raise

    def all_lose(self, fields: Row, changes: Counts, sent: Counts) -> bool:
        if not sent or not self.reducer.picks_a_winner:
            return False
        try:
            (winner,) = self.reducer.on_rows(fields, dict.fromkeys([*sent, *changes], 1))
        except TypeError:  # Only the values that are present need to be comparable.
            return False
        return winner not in changes

    # Many keys at once. A key that only shares a hash with one of them is visited too, harmlessly.

    def take_columns(self, changes: Changes, visits: Changes, time: ps.Time) -> None:
        now = rounds_of(time)
        new = [self.net(CHANGES, self.columnar(CHANGES, changes))] if len(changes) else []
        booked = [self.columnar(VISITS, visits)] if len(visits) else []
        causes = [self.without_losers(batch, booked, now) for batch in new]
        hashes = self.hashes_of(causes + booked)

        bookings: list[tuple[Rounds, Columns]] = []
        past = self.all_as_of(self.input, hashes, now, bookings)
        sent = self.all_as_of(self.output, hashes, now, bookings)
        rows = [kernels.consolidated(kernels.concatenated(causes + past))] if past else causes
        terms = [self.reducer.on_columns(batch, self.keys, self.columns) for batch in rows]
        terms += map(kernels.negated, sent)
        if sent:
            terms = [kernels.consolidated(kernels.concatenated(terms))]

        # Only now does the state change, since up to here the row path could have taken over.
        for batch in new:
            self.input.add_all(batch, now)
        for batch in terms:
            difference = sorted_by(batch, self.keys)
            self.output.add_all(difference, now)
            self.send_batch(0, difference, time)
        for rounds, keys in bookings:
            self.book(keys, time.epoch, rounds)

    def without_losers(self, changes: Columns, booked: list[Columns], now: Rounds) -> Columns:
        """Without the keys that are settled, and whose changes `all_lose`."""
        if not self.reducer.picks_a_winner:
            return changes
        later: list[tuple[Rounds, Columns]] = []
        sent = self.all_as_of(self.output, self.hashes_of([changes]), now, later)
        if not sent:
            return changes
        holders = kernels.consolidated(kernels.concatenated(sent))
        winners_of = partial(self.reducer.on_columns, keys=self.keys, columns=self.columns)
        challengers = winners_of(kernels.once_each(changes))
        winners = winners_of(kernels.concatenated([holders, challengers]))
        both = kernels.consolidated(kernels.concatenated([challengers, winners]))
        won = kernels.where(both, both[DIFF].to_numpy() == 2)
        to_visit = self.hashes_of([won, *booked, *(keys for _, keys in later)])
        return kernels.where(changes, np.isin(ps.row_hashes(changes, self.keys), to_visit))

    def hashes_of(self, batches: list[Columns]) -> Hashes:
        """Those of their keys, in order and each once."""
        hashes = np.sort(np.concatenate([ps.row_hashes(batch, self.keys) for batch in batches]))
        return np.append(hashes[:1], hashes[1:][hashes[1:] != hashes[:-1]])

    def all_as_of(
        self, trace: Trace, hashes: Hashes, now: Rounds, bookings: list[tuple[Rounds, Columns]]
    ) -> list[Columns]:
        """The changes that precede `now`. Each of the others adds to `bookings`."""
        preceding = []
        for _, changes, rounds in trace.find_all(hashes):
            mask = which_precede(rounds, now, len(changes))
            preceding.append(kernels.where(changes, mask))
            if not mask.all():
                keys = kernels.once_each(kernels.where(changes, ~mask).select(self.keys))
                later = least_upper_bounds([column[~mask] for column in rounds], now)
                bookings += [(r, kernels.consolidated(some)) for r, some in by_rounds(keys, later)]
        return preceding


# An operator is named after its class, in errors and in checkpoints. So each kind has its own.


class Distinct(Reduce): ...


class Count(Reduce): ...


class Sum(Reduce): ...


class Min(Reduce): ...


class Max(Reduce): ...


def _sum_as_of(
    history: Iterable[tuple[Row, Rounds, Any]], now: Rounds, later: set[Rounds]
) -> Counts:
    """The sum of the changes that precede `now`. The rounds of the others are added to `later`."""
    counts: Counts = {}
    for row, rounds, diff in history:
        if precedes(rounds, now):
            add_to(counts, row, diff)
        else:
            later.add(rounds)
    return counts
