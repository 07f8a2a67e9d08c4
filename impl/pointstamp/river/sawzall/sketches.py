"""The approximate kinds of table, on Apache DataSketches.

A theta sketch keeps the least hashes, so `unique` never depends on the order of its values. The
other two sketches do, within their error bounds. So `top` and `quantile` count exactly until an
index has more than `EXACT_VALUES` distinct values, and only then begin a sketch.
"""

import bisect
import itertools
import json
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from pointstamp.river.expressions.types import INT
from pointstamp.river.sawzall.aggregators import Aggregator, Row
from pointstamp.syntax.libraries import library

EXACT_VALUES = 10_000

_LEAST_THETA_BITS = 5
_LEAST_KLL_SIZE = 200
_REPEATS_AT_ONCE = 1000

Counts = dict[Any, int]


def datasketches() -> Any:
    return library("datasketches", "an approximate table")


class Sketch:
    """DataSketches' own objects can be neither pickled nor copied."""

    def __init__(self, native: Any) -> None:
        self.native = native

    def __reduce__(self) -> tuple[Any, ...]:
        return _restore, (type(self.native).__name__, self.native.serialize())


def _restore(kind: str, stored: bytes) -> Sketch:
    return Sketch(getattr(datasketches(), kind).deserialize(stored))


class Unique(Aggregator):
    """A summary and a state are each a serialised theta sketch."""

    gather = "entry.add(value)"

    def gathering(self) -> dict[Any, Any]:
        return defaultdict(set)

    @property
    def _bits(self) -> int:
        return max(_LEAST_THETA_BITS, (self.size - 1).bit_length())

    def summarise(self, gathered: set[Any]) -> bytes:
        sketch = datasketches().update_theta_sketch(self._bits)
        for value in gathered:
            sketch.update(ascii(value))  # A sketch would ignore an empty string.
        sketch.trim()
        return bytes(sketch.compact().serialize())

    def merge(self, state: bytes | None, summary: bytes) -> bytes:
        if state is None or state == summary:
            return summary
        union = datasketches().theta_union(self._bits)
        for stored in (state, summary):
            union.update(datasketches().compact_theta_sketch.deserialize(stored))
        return bytes(union.get_result().serialize())

    def rows(self, state: bytes) -> Sequence[Row]:
        return [(round(datasketches().compact_theta_sketch.deserialize(state).get_estimate()),)]


class _ExactAtFirst(Aggregator):
    """A summary has each value's count. A state is such counts, or a `Sketch`."""

    def gathering(self) -> dict[Any, Any]:
        return defaultdict(lambda: defaultdict(int))

    def merge(self, state: Counts | Sketch | None, summary: Counts) -> Counts | Sketch:
        if isinstance(state, Sketch):
            self.add(state.native, summary)
            return state
        counts = state or {}
        for value, count in summary.items():
            counts[value] = counts.get(value, 0) + count
        if len(counts) <= EXACT_VALUES:
            return counts
        return self.merge(Sketch(self.new_sketch()), counts)

    def new_sketch(self) -> Any:
        raise NotImplementedError

    def add(self, sketch: Any, counts: Counts) -> None:
        raise NotImplementedError


class Top(_ExactAtFirst):
    """A row's true weight is at least `weight`, and at most `error` more."""

    gather = "entry[value] += weight"
    reports = ("error",)

    def new_sketch(self) -> Any:
        counters = max(EXACT_VALUES, 100 * self.size)
        return datasketches().frequent_strings_sketch((counters - 1).bit_length())

    def add(self, sketch: Any, counts: Counts) -> None:
        if sketch.total_weight + sum(counts.values()) >= 2**64:
            raise OverflowError("the weights in a top table add up to more than 64 bits hold")
        for value, weight in counts.items():
            sketch.update(json.dumps(value), weight)

    def rows(self, state: Counts | Sketch) -> Sequence[Row]:
        if isinstance(state, Sketch):
            every = datasketches().frequent_items_error_type.NO_FALSE_NEGATIVES
            found = state.native.get_frequent_items(every)
            rows = [(_decoded(text), least, most - least) for text, _, least, most in found]
        else:
            rows = [(value, weight, 0) for value, weight in state.items() if weight]
        return sorted(rows, key=lambda row: (-row[1], row[0]))[: self.size]


class Quantile(_ExactAtFirst):
    """For each fraction, the least value that has at least that share at or below it."""

    gather = "entry[value] += 1"
    reports = ("quantile", "error")

    def new_sketch(self) -> Any:
        return datasketches().kll_doubles_sketch(max(_LEAST_KLL_SIZE, 4 * self.size))

    def add(self, sketch: Any, counts: Counts) -> None:
        """The sketch takes no weights, so values are repeated, in arrays of a bounded size."""
        values = np.fromiter(counts, np.float64)
        left = np.fromiter(counts.values(), np.int64)
        while len(values):
            sketch.update(np.repeat(values, np.minimum(left, _REPEATS_AT_ONCE)))
            remain = left > _REPEATS_AT_ONCE
            values, left = values[remain], left[remain] - _REPEATS_AT_ONCE

    def rows(self, state: Counts | Sketch) -> Sequence[Row]:
        steps = self.size - 1
        if isinstance(state, Sketch):
            sketch = state.native
            inner = [sketch.get_quantile(step / steps, True) for step in range(1, steps)]
            values = [sketch.get_min_value(), *inner, sketch.get_max_value()]
            values = [int(value) for value in values] if self.types == (INT,) else values
            error = sketch.normalized_rank_error(False)
        else:
            ordered = sorted(state)
            ranks = list(itertools.accumulate(state[value] * steps for value in ordered))
            total = sum(state.values())
            values = [ordered[bisect.bisect_left(ranks, step * total)] for step in range(self.size)]
            error = 0.0
        return [(value, step / steps, error) for step, value in enumerate(values)]


def _decoded(text: str) -> Any:
    value = json.loads(text)
    return tuple(value) if isinstance(value, list) else value
