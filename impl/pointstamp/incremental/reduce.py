"""Reductions: an arbitrary function of each key's rows.

To *visit* a key at some rounds is to add up its input as of then, apply the function, and send the
difference from what its output adds up to. A key is visited when its input changes. That is not
enough in a loop: the key's history may have changes that do not precede this one, and the sum that
includes both is new too. So a visit books further ones, at the earliest rounds where that happens.

No others are needed. Suppose that the output is wrong somewhere, and take the last visit that
precedes those rounds. It left the output right, so some change must precede them and not the visit.
But then the visit booked a later one, which precedes them too.

A minimum, a maximum and `distinct` need still fewer. Call a key *settled* from some rounds on if
its output has no change after them. A change that leaves that result unmoved, such as a row that
loses to it, does so in all those rounds. It is only recorded, with no visit, and need not even wait
for its turn. If an earlier round moves the result after all, that visit finds it in the history.
Likewise a visit books no other for the sake of a change that leaves its own result unmoved.
"""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import partial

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
from pointstamp.incremental.eager import EagerOperator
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
from pointstamp.incremental.selection import Selection
from pointstamp.incremental.trace import History, Trace

CHANGES, VISITS = 0, 1
"""Booked visits wait as if they had come by a second port, as rows that are only keys."""


class Reduce(EagerOperator):
    """The rows that come in, and those that go out, start with their keys."""

    def __init__(
        self,
        shapes: Sequence[Shape],
        depth: int,
        selection: Selection,
        reducer: Reducer,
        columns: Names,
    ) -> None:
        (shape,) = shapes
        super().__init__([shape, Shape(shape.keys, shape.keys)], depth, selection)
        self.keys = shape.keys
        self.reducer = reducer
        self.is_eager = reducer.ignores_some_changes
        self.columns = columns
        self.input = self.new_trace("input", shape)
        self.output = self.new_trace("output", Shape(columns, shape.keys))

    def take_turn(self, by_port: list[Changes], time: ps.Time) -> None:
        changes, visits = by_port
        if self.reducer.is_columnar and not (type(changes) is type(visits) is list):
            with suppress(NotColumnar):
                self.take_columns(changes, visits, time)
                return
        self.take_rows(changes, visits, time)

    def book(self, keys: Changes, epoch: int, rounds: Rounds) -> None:
        self.receive(VISITS, keys, time_at(epoch, rounds))

    # One key at a time

    def took_early(self, by_port: list[list[Row]], time: ps.Time) -> bool:
        changes, visits = by_port
        if visits:
            return False
        now, changed = rounds_of(time), self.shapes[CHANGES].grouped(changes)
        for key, counts in changed.items():
            if not self.is_unmoved(self.output.history(key), counts, now):
                return False
        for key, counts in changed.items():
            self.input.add(key, counts, now)
        self.input.tidy()
        return True

    def take_rows(self, changes: Changes, visits: Changes, time: ps.Time) -> None:
        now = rounds_of(time)
        changed = self.shapes[CHANGES].grouped(changes)
        booked = self.shapes[VISITS].grouped(visits)
        results: list[Row] = []
        bookings: dict[Rounds, list[Row]] = {}
        for key in booked | changed:
            if key in changed:
                self.input.add(key, changed[key], now)
            outputs = self.output.history(key)
            if key not in booked and self.is_unmoved(outputs, changed[key], now):
                continue
            fields = (key,) if len(self.keys) == 1 else key
            difference, later = self.visit(fields, self.input.history(key), outputs, now)
            if difference:
                self.output.add(key, difference, now)
                results += [(*row, diff) for row, diff in difference.items()]
            for rounds in later:
                bookings.setdefault(rounds, []).append((*fields, 1))
        self.input.tidy()
        self.output.tidy()
        self.send(in_best_form(results, self.columns), time)
        for rounds, keys in bookings.items():
            self.book(keys, time.epoch, rounds)

    def visit(
        self, fields: Row, inputs: History, outputs: History, now: Rounds
    ) -> tuple[Counts, list[Rounds]]:
        """How a key's output must change, and the rounds at which to visit it next."""
        rows, later_inputs = _split_at(inputs, now)
        sent, later_outputs = _split_at(outputs, now)
        results = list(self.results_for(fields, rows))
        difference = {row: -count for row, count in sent.items()}
        for row in results:
            add_to(difference, row, 1)
        later = {rounds for _, rounds, _ in later_outputs}
        for row, rounds, diff in later_inputs:
            if not results or not self.reducer.is_unmoved(results[0], row, diff):
                later.add(rounds)
        return difference, earliest([least_upper_bound(now, rounds) for rounds in later])

    def results_for(self, fields: Row, rows: Counts) -> Iterable[Row]:
        try:
            return self.reducer.on_rows(fields, rows) if rows else ()
        except Exception as error:
            error.add_note(f"The key was {fields!r:.500}")
            raise

    def is_unmoved(self, outputs: History, changes: Counts, now: Rounds) -> bool:
        """Whether a key is settled, and none of these changes moves its result."""
        if not self.reducer.ignores_some_changes:
            return False
        sent, later = _split_at(outputs, now)
        # Ahead of its turn, a key may be between one result and the next.
        if later or list(sent.values()) != [1]:
            return False
        (result,) = sent
        return all(self.reducer.is_unmoved(result, row, diff) for row, diff in changes.items())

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
            self.send(difference, time)
        for rounds, keys in bookings:
            self.book(keys, time.epoch, rounds)

    def without_losers(self, changes: Columns, booked: list[Columns], now: Rounds) -> Columns:
        """Without the keys that are settled, and whose changes all lose to their result."""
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


def _split_at(history: History, now: Rounds) -> tuple[Counts, History]:
    """The sum of the changes that precede `now`, and the other changes."""
    counts: Counts = {}
    later: History = []
    for change in history:
        row, rounds, diff = change
        if precedes(rounds, now):
            add_to(counts, row, diff)
        else:
            later.append(change)
    return counts, later
