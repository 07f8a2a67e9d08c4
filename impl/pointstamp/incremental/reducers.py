"""The functions that a reduction applies to each key's rows.

A row whose count is negative has been retracted more often than inserted. Counts and sums are
linear, and take it as it is. To the others it is absent.
"""

from collections.abc import Callable, Iterable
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
    magnitude,
)
from pointstamp.incremental.checks import checked_row


class Reducer:
    is_columnar = True

    def on_rows(self, key: Row, rows: Counts) -> Iterable[Row]:
        """The results for one key, which has at least one row. Both start with the key."""
        raise NotImplementedError

    def on_columns(self, rows: Columns, keys: Names, columns: Names) -> Columns:
        """The results for many keys, with these columns. The diffs of `rows` are their counts."""
        raise NotImplementedError


class Distinct(Reducer):
    """The key is the whole row."""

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

    def __init__(self, choose: Callable[..., Any]) -> None:
        self.choose = choose

    def on_rows(self, key: Row, rows: Counts) -> Iterable[Row]:
        values = [row[-1] for row, count in rows.items() if count > 0]
        best = self.choose([value for value in values if value is not None], default=None)
        return [(*key, best)] if values else []

    def on_columns(self, rows: Columns, keys: Names, columns: Names) -> Columns:
        best = kernels.aggregated(_present(rows), keys, columns[-1], self.choose.__name__)
        return kernels.once_each(best)


ROWS, TOTAL, FLOATS = range(3)


class Sum(Reducer):
    """A sum is a count of units. So `as_tallies` moves each value into a diff, where they add up.

    A key then has up to three rows, however many values it has. They count its values, their
    total, and the floats among them. Floats add up as fractions, so retractions leave no residue.
    """

    def on_rows(self, key: Row, rows: Counts) -> Iterable[Row]:
        tallies = {row[-1]: count for row, count in rows.items()}
        total = tallies.get(TOTAL, 0)
        is_float = FLOATS in tallies or total.denominator != 1
        return [(*key, float(total) if is_float else int(total))] if ROWS in tallies else []

    def on_columns(self, rows: Columns, keys: Names, columns: Names) -> Columns:
        tally = rows[columns[-1]].to_numpy()
        if (tally == FLOATS).any():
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
        if isinstance(value, float) and abs(value) != float("inf"):
            tallies += [(*key, FLOATS, diff), (*key, TOTAL, Fraction(value) * diff)]
        elif isinstance(value, int):
            tallies.append((*key, TOTAL, value * diff))
        elif value is not None:
            raise ps.JobError(f"a sum takes integers and finite floats, not {value!r}")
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
        try:
            results = self.function(key, present)
            return [(*key, *checked_row(result, self.columns)) for result in results]
        except Exception as error:
            error.add_note(f"The key was {key!r}")
            raise


def _present(rows: Columns) -> Columns:
    return kernels.where(rows, rows[DIFF].to_numpy() > 0)
