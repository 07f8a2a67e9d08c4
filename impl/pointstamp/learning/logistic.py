"""Logistic regression. Rows stay where they are, and only sums over them go round the loop.

In each round every shard of rows is measured at the current weights, and all-reduce gives the
total to every worker. Each then takes the same step of Newton's method, so weights are never sent.
"""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any, Self

import numpy as np

import pointstamp as ps
from pointstamp.learning.newton import Newton, column_sums
from pointstamp.learning.reducing import Gather, Vector, all_reduce
from pointstamp.learning.training_rows import (
    INTERCEPT,
    MARKS,
    DecimalMark,
    Reading,
    Row,
    by_shard,
    differing_features,
    matrix_of,
    sharded,
)

TOTALS, ROWS, NAMES = range(3)
SUMS, WEIGHTS = range(2)

_AFTER_EVERY_EPOCH = 2**62


def logistic_regression(
    rows: "ps.Stream[Any]",
    label: str = "label",
    *,
    features: Sequence[str] | None = None,
    positive: object = None,
    decimal: DecimalMark | None = None,
    l2: float = 1.0,
    tolerance: float = 1e-12,
    max_rounds: int | None = 100,
    name: str | None = None,
) -> "ps.Stream[tuple[str, float]]":
    """Fit each epoch's rows, which are dictionaries. The result is ``(feature, weight)``.

    It minimises the sum of the rows' losses, plus ``l2 / 2`` times that of the squared weights.

    :param features: by default, every column but the label.
    :param positive: the label that counts as 1. Without it, labels must be 0 and 1.
    :param decimal: ``point`` or ``comma``. With it, text may also have its digits in groups.
    :param tolerance: it stops after a step that promised to remove at most this share of the loss.
    """
    if not 0 < l2 < math.inf:
        raise ps.FlowError(f"l2 must be above 0, or separable rows have no best weights: {l2!r}")
    if not 0 < tolerance < 1:
        raise ps.FlowError(f"tolerance must be between 0 and 1, not {tolerance!r}")
    if decimal not in (None, *MARKS):
        raise ps.FlowError(f"decimal must be 'point' or 'comma', not {decimal!r}")
    if features is not None and (
        isinstance(features, str)
        or len(set(features)) < len(features)
        or label.casefold() in map(str.casefold, features)
    ):
        raise ps.FlowError(f"features must list different columns, without the label: {features!r}")

    loop = rows.loop(name, max_rounds=max_rounds)
    read = partial(Read, Reading(label, features, positive, decimal))
    matrices, names = rows.apply(read, outputs=2, name=f"{loop.name}/read")
    totals = loop.feedback(like=rows)
    sums, weights = totals.stream.apply(
        partial(Train, label, l2, tolerance),
        loop.enter(matrices).exchange(lambda row: row[0], columns=["shard"]),
        loop.enter(names).broadcast(),
        outputs=2,
        name=f"{loop.name}/train",
    )
    totals.connect(all_reduce(sums, name=f"{loop.name}/sum"))
    # Every worker that has rows knows the weights, and says so.
    copies: ps.Stream[tuple[str, float]] = loop.leave(weights)
    return copies.distinct(name=f"{loop.name}/weights")


class Read(ps.Vertex):
    def __init__(self, reading: Reading) -> None:
        self.reading = reading

    def on_batch(self, port: int, batch: list[Row], time: ps.Time) -> None:
        names = self.reading.names(batch[0])
        self.send_batch(0, sharded(self.reading.matrix(batch, names)), time)
        self.send_by(1, names, time)


class Train(Gather):
    """Shards are keyed state, and each is listed under the round in which it is next due.

    When keys move, only some donors may have had a round. Each shard then still has it once.
    """

    wants_arrow = None

    def __init__(self, label: str, l2: float, tolerance: float) -> None:
        super().__init__()
        self.label, self.l2, self.tolerance = label, l2, tolerance
        self.names: tuple[str, ...] | None = None
        self.searches: dict[ps.Time, tuple[ps.Time, Newton]] = {}
        """By the end of their loop: the latest round, and the state after it."""

    def on_start(self, time: ps.Time) -> None:
        self.notify_at(ps.Time(_AFTER_EVERY_EPOCH, time.counters), capability=None)

    def on_batch(self, port: int, batch: Any, time: ps.Time) -> None:
        if port == TOTALS:
            super().on_batch(port, batch, time)
        elif port == ROWS:
            self.context.column_state("arrived", ["shard"], time).append(batch)
            self.notify_at(time)
        else:
            for names in batch:
                self._agree_on(names)

    def on_notify(self, time: ps.Time) -> None:
        if time.epoch == _AFTER_EVERY_EPOCH and self.names is None:
            raise ps.InputError("there are no rows to train on")
        if arrived := list(self.context.column_state("arrived", ["shard"], time)):
            self._load(arrived, time)
        super().on_notify(time)
        self.searches.pop(time, None)
        self.context.discard_state(time)

    def on_vector(self, vector: Vector, time: ps.Time) -> None:
        search, due = self._advance(vector, time), self.context.keyed_state("due", time)
        self.notify_at(time.end_of_loop(), capability=None)
        if not search.has_converged:
            for batch in self._shards(time):
                if batch["shard"][0].as_py() in due:
                    self._contribute(search.measure, batch, time)
        elif due:
            names = (INTERCEPT, *(self.names or ()))
            self.send_batch(WEIGHTS, list(zip(names, search.model(), strict=True)), time)

    def inherit(self, earlier: Self, is_heir: bool) -> None:
        super().inherit(earlier, is_heir)
        if earlier.names is not None:
            self._agree_on(earlier.names)
        for end, (time, search) in earlier.searches.items():
            if end not in self.searches or self.searches[end][0] < time:
                self.searches[end] = time, search

    def _agree_on(self, names: tuple[str, ...]) -> None:
        if self.names not in (None, names):
            raise differing_features(names, self.names or ())
        self.names = names

    def _load(self, arrived: list[Any], time: ps.Time) -> None:
        for batch in by_shard(arrived):
            self._shards(time).append(batch)
            self._contribute(column_sums, batch, time)

    def _contribute(self, measure: Any, batch: Any, time: ps.Time) -> None:
        with np.errstate(over="ignore", invalid="ignore"):  # The total is checked.
            self.send_by(SUMS, measure(matrix_of(batch)), time)
        self.context.keyed_state("due", time.next_round())[batch["shard"][0].as_py()] = None

    def _advance(self, total: Vector, time: ps.Time) -> Newton:
        end = time.end_of_loop()
        if end not in self.searches:
            rows, positives = total[:2]
            if positives in (0, rows):
                raise ps.InputError(
                    f"in epoch {time.epoch}, every label in the column {self.label!r} counts as "
                    f"{positives / rows:.0f}. Training needs rows of both classes"
                )
            self.searches[end] = time, Newton.start(total)
        latest, search = self.searches[end]
        if latest < time:
            search = search.step(total, self.l2, self.tolerance)
            self.searches[end] = time, search
        return search

    def _shards(self, time: ps.Time) -> Any:
        return self.context.column_state("shards", ["shard"], time.end_of_loop())
