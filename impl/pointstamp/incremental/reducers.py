"""The functions that a reduction applies to each key's rows.

A row whose count is negative has been retracted more often than inserted. Counts and sums are
linear, and take it as it is. To the others it is absent.
"""

import math
import numbers
from collections.abc import Callable, Iterable
from decimal import MAX_PREC, Context, Decimal
from fractions import Fraction
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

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
    as_list,
    greatest_diff,
)
from pointstamp.incremental.checks import checked_row
from pointstamp.support.arrays import magnitude
from pointstamp.support.exact import rounded


class Reducer:
    is_columnar = True
    picks_a_winner = False
    """Whether a key's result is the best of its rows."""
    ignores_some_changes = False
    """Whether a key has one result, and `is_unmoved` is ever true."""

    def is_unmoved(self, result: Row, row: Row, diff: int) -> bool:
        """Whether this result survives the change, whichever rows have led to it."""
        return False

    def on_rows(self, key: Row, rows: Counts) -> Iterable[Row]:
        """The results for one key, which has at least one row. Both start with the key."""
        raise NotImplementedError

    def on_columns(self, rows: Columns, keys: Names, columns: Names) -> Columns:
        """The results for many keys, with these columns. The diffs of `rows` are their counts."""
        raise NotImplementedError


class Distinct(Reducer):
    """The key is the whole row."""

    ignores_some_changes = True

    def is_unmoved(self, result: Row, row: Row, diff: int) -> bool:
        return diff > 0

    def on_rows(self, key: Row, rows: Counts) -> Iterable[Row]:
        return [key] if rows[key] > 0 else []

    def on_columns(self, rows: Columns, keys: Names, columns: Names) -> Columns:
        return kernels.once_each(_present(rows))


class Count(Reducer):
    """The rows are only keys, so a key's history is short however many rows it stands for."""

    def on_rows(self, key: Row, rows: Counts) -> Iterable[Row]:
        return [(*key, rows[key])]

    def on_columns(self, rows: Columns, keys: Names, columns: Names) -> Columns:
        return kernels.once_each(rows.rename_columns(columns))


class Extreme(Reducer):
    """The least or the greatest of the last field. None counts only where there is nothing else."""

    picks_a_winner = True
    ignores_some_changes = True

    def __init__(self, choose: Callable[..., Any]) -> None:
        self.choose = choose

    def is_unmoved(self, result: Row, row: Row, diff: int) -> bool:
        best, value = result[-1], row[-1]
        if value == best:
            return diff > 0
        try:
            return value is None or (best is not None and self.choose(value, best) is best)
        except TypeError:  # Only the values that are present need to be comparable.
            return False

    def on_rows(self, key: Row, rows: Counts) -> Iterable[Row]:
        values = [row[-1] for row, count in rows.items() if count > 0]
        best = self.choose([value for value in values if value is not None], default=None)
        return [(*key, best)] if values else []

    def on_columns(self, rows: Columns, keys: Names, columns: Names) -> Columns:
        best = kernels.aggregated(_present(rows), keys, columns[-1], self.choose.__name__)
        return kernels.once_each(best)


ROWS, TOTAL, FLOATS, DECIMALS = range(4)
_UNROUNDED = Context(prec=MAX_PREC)


class Sum(Reducer):
    """A sum is a count of units. So `as_tallies` moves each value into a diff, where they add up.

    A key then has up to four rows, however many values it has. They count its values, their total,
    and the floats and decimals among them. Those add up as fractions, so none leaves a residue.
    """

    def on_rows(self, key: Row, rows: Counts) -> Iterable[Row]:
        tallies = {row[-1]: count for row, count in rows.items()}
        if ROWS not in tallies:
            return []
        total = tallies.get(TOTAL, 0)
        if DECIMALS in tallies and FLOATS not in tallies:
            return [(*key, _UNROUNDED.divide(total.numerator, total.denominator))]
        is_float = FLOATS in tallies or total.denominator != 1
        return [(*key, rounded(total) if is_float else int(total))]

    def on_columns(self, rows: Columns, keys: Names, columns: Names) -> Columns:
        tally = rows[columns[-1]].to_numpy()
        if (tally > TOTAL).any():
            raise NotColumnar
        totals = kernels.with_diffs(rows, np.where(tally == TOTAL, rows[DIFF].to_numpy(), 0))
        sums = kernels.aggregated(totals, keys, DIFF, "sum").rename_columns(columns)
        # Both group the same keys in the same order.
        has_rows = kernels.aggregated(rows, keys, columns[-1], "min")[columns[-1]].to_numpy()
        return kernels.once_each(kernels.where(sums, has_rows == ROWS))


def as_tallies(changes: Changes) -> Changes:
    """For `Sum`: changes to rows that end in a value, as changes to their keys' tallies."""
    if not isinstance(changes, list):
        *keys, values, diffs = changes.columns
        if values.type == pa.int64() and magnitude(values) * greatest_diff(changes) < 2**62:
            weights = {ROWS: diffs, TOTAL: pc.multiply(values.fill_null(0), diffs)}
            parts = [
                pa.record_batch([*keys, np.full(len(diffs), tally), weight], schema=changes.schema)
                for tally, weight in weights.items()
            ]
            return kernels.concatenated(parts)
    tallies: list[Row] = []
    for *key, value, diff in as_list(changes):
        tallies.append((*key, ROWS, diff))
        if isinstance(value, int | numbers.Integral):
            tallies.append((*key, TOTAL, int(value) * diff))
        elif isinstance(value, float | np.floating | Decimal) and abs(value) != math.inf:
            kind = DECIMALS if isinstance(value, Decimal) else FLOATS
            exact = Fraction(*value.as_integer_ratio())
            tallies += [(*key, kind, diff), (*key, TOTAL, exact * diff)]
        elif value is not None:
            raise ps.JobError(f"a sum takes integers and finite floats or decimals, not {value!r}")
    return tallies


class General(Reducer):
    """A user's function."""

    is_columnar = False

    def __init__(self, function: Callable[[Any, Any], Iterable[Row]], columns: Names) -> None:
        self.function = function
        self.columns = columns

    def on_rows(self, key: Row, rows: Counts) -> Iterable[Row]:
        present = [(row[len(key) :], count) for row, count in rows.items() if count > 0]
        if not present:
            return []
        try:
            present.sort()
        except TypeError:
            present.sort(key=ps.total_order)
        return [(*key, *checked_row(row, self.columns)) for row in self.function(key, present)]


def _present(rows: Columns) -> Columns:
    return kernels.where(rows, rows[DIFF].to_numpy() > 0)
