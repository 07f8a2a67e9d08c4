"""A total order on rows, so that no result depends on the order in which they arrived."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pointstamp import total_order
from pointstamp.support.arrays import Integers, flags
from pointstamp.warp.processors.keys import leaves, plain_values


def order(key: pa.Array, ties: Sequence[pa.Array] = (), is_descending: bool = False) -> Integers:
    """The rows' numbers, by `key` and then by `ties`, which always ascend.

    In both directions, NaN comes after the numbers, and what is missing comes last.

    >>> order(pa.array([1, None, 2, 1]), [pa.array(["z", "a", "a", "b"])], True).tolist()
    [2, 3, 0, 1]
    """
    columns = [(leaf, is_descending) for leaf in _sortable(key)]
    columns += [(leaf, False) for column in ties for leaf in _sortable(column)]
    names = [str(number) for number in range(len(columns))]
    directions = ["descending" if descends else "ascending" for _, descends in columns]
    batch = pa.record_batch([leaf for leaf, _ in columns], names)
    indices = pc.sort_indices(batch, list(zip(names, directions, strict=True)))
    rows: Integers = indices.to_numpy().view(np.int64)
    return rows


def contenders(key: pa.Array, count: int, is_descending: bool) -> Integers:
    """Rows among which are the first `count`, however ties are broken. It takes linear time."""
    is_number = pa.types.is_integer(key.type) or pa.types.is_floating(key.type)
    is_ordered = is_number or pa.types.is_temporal(key.type) or pa.types.is_string(key.type)
    if is_ordered and 0 < count < len(key):
        direction = "descending" if is_descending else "ascending"
        best = key.take(pc.select_k_unstable(key, count, [("", direction)]))
        reaches = pc.greater_equal if is_descending else pc.less_equal
        if len(best) == count:
            rows = np.flatnonzero(flags(reaches(key, best[-1]).fill_null(False)))
            if len(rows) >= count:
                return rows
    return np.arange(len(key))


def _sortable(column: pa.Array) -> list[pa.Array]:
    if pa.types.is_struct(column.type):
        presence = pc.if_else(column.is_valid(), True, None)
        return [presence, *(leaf for child in column.flatten() for leaf in _sortable(child))]
    return [_ranks(leaf) if pa.types.is_nested(leaf.type) else leaf for leaf in leaves(column)]


def _ranks(arrays: pa.Array) -> pa.Array:
    keys = [total_order(value) for value in plain_values(arrays)]
    ranks = np.zeros(len(keys), np.int64)
    rank, previous = 0, None
    for row in sorted(range(len(keys)), key=keys.__getitem__):
        rank += keys[row] != previous
        ranks[row], previous = rank, keys[row]
    return pa.array(ranks, mask=flags(arrays.is_null()))
