"""Interval trees, searched for a whole column at once. An interval includes both its ends."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from pointstamp import InputError
from pointstamp.support.arrays import flags, lists_of
from pointstamp.warp.wfl import columns
from pointstamp.warp.wfl.library.sets import comparable_type
from pointstamp.warp.wfl.signatures import LIST, Function, exactly, fixed, list_of, of_family
from pointstamp.warp.wfl.types import Opaque, Type

INTERVAL_TREE = Opaque("an interval tree")
_POINT = of_family("a number or a time", "an integer", "a float", "a time", "a date")
_POINTS = fixed(list_of(_POINT), as_arrow=True)
_TREE = fixed(exactly(INTERVAL_TREE))


class IntervalTree:
    """The leaves are the intervals, in order of their starts. A node knows its latest end."""

    def __init__(
        self, starts: pa.ListScalar, ends: pa.ListScalar, values: pa.ListScalar | None = None
    ) -> None:
        if len(starts) != len(ends) or (values is not None and len(values) != len(starts)):
            raise InputError("the starts, ends and values of intervals must be equally many")
        self.type = comparable_type(starts.values.type, ends.values.type)
        low, high = (columns.converted(each.values, self.type) for each in (starts, ends))
        for position in np.flatnonzero(~flags(pc.less_equal(low, high)))[:1]:
            raise InputError(f"interval {position} lacks an end, or ends before it starts")
        ranked = pc.sort_indices(low)
        self._starts, self._ends = low.take(ranked), high.take(ranked)
        self.values = ranked.cast(pa.int64()) if values is None else values.values.take(ranked)

    def overlapping(self, lows: pa.Array, highs: pa.Array | None = None) -> pa.Array:
        rows, leaves, absent = self._search(lows, lows if highs is None else highs)
        counts = np.bincount(rows, minlength=len(lows))
        return lists_of(self.values.take(leaves), counts, absent)

    def covers(self, points: pa.Array) -> pa.Array:
        starts, ends, wanted = self._numbers(points)
        reach = np.maximum.accumulate(ends)
        begun = np.searchsorted(starts, wanted, side="right")
        found = begun > 0
        found[found] = reach[begun[found] - 1] >= wanted[found]
        return pa.array(found, mask=flags(points.is_null()))

    def _search(self, lows: pa.Array, highs: pa.Array) -> tuple[Any, Any, pa.Array]:
        """Goes down a level at a time, with all pairs of a row and a node that may still meet."""
        absent = pc.or_(lows.is_null(), highs.is_null())
        starts, ends, low, high = self._numbers(lows, highs)
        rows = np.flatnonzero(~flags(absent) & (low <= high) & (len(starts) > 0))
        nodes = np.zeros(len(rows), np.int64)
        for height, latest in reversed(list(enumerate(_levels(ends)))):
            exists = nodes < len(latest)
            rows, nodes = rows[exists], nodes[exists]
            meets = (starts[nodes << height] <= high[rows]) & (latest[nodes] >= low[rows])
            rows, nodes = rows[meets], nodes[meets]
            if height:
                rows, nodes = np.repeat(rows, 2), (2 * nodes[:, None] + [0, 1]).ravel()
        return rows, nodes, absent

    def _numbers(self, *points: pa.Array) -> list[NDArray[Any]]:
        type_ = self.type
        for each in points:
            type_ = comparable_type(type_, each.type)
        arrays = (columns.converted(each, type_) for each in (self._starts, self._ends, *points))
        if pa.types.is_temporal(type_):
            storage = pa.int32() if type_.bit_width == 32 else pa.int64()
            return [each.view(storage).fill_null(0).to_numpy() for each in arrays]
        return [each.fill_null(0).to_numpy(zero_copy_only=False) for each in arrays]


def _levels(ends: NDArray[Any]) -> list[NDArray[Any]]:
    levels = [ends]
    while len(levels[-1]) > 1:
        levels.append(np.maximum.reduceat(levels[-1], np.arange(0, len(levels[-1]), 2)))
    return levels


def _found_type(tree: IntervalTree, *points: Type) -> Type:
    for each in points:
        comparable_type(each, tree.type)
    return pa.list_(tree.values.type)


def _membership_type(point: Type, tree: IntervalTree) -> Type:
    comparable_type(point, tree.type)
    return pa.bool_()


FUNCTIONS = [
    Function(
        "interval_tree",
        (_POINTS, _POINTS, fixed(LIST, as_arrow=True)),
        INTERVAL_TREE,
        IntervalTree,
        optional=1,
    ),
    Function("overlapping", (_TREE, _POINT, _POINT), _found_type, IntervalTree.overlapping, 1),
    Function("in", (_POINT, _TREE), _membership_type, lambda points, tree: tree.covers(points)),
]
