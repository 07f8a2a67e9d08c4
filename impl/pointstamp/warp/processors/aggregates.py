"""The functions of `aggregate`. Each skips missing values.

A state is some columns with a row for each group. Merging is associative and commutative, up to
the rounding of floats, so rows may be divided among workers in any way.
"""

from abc import ABC, abstractmethod
from typing import Any

import datasketches
import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from pointstamp import InputError
from pointstamp.warp.processors.keys import Groups, comparable, group, plain_values
from pointstamp.warp.processors.ordering import order

State = list[pa.Array]

_HALF = 32
_SKETCH_BITS = 12
"""4,096 registers, for a standard error of 1.6%."""


class Function(ABC):
    @abstractmethod
    def result_type(self, argument: pa.DataType | None) -> pa.DataType:
        """Raises `TypeError`, saying what it takes, if it does not take that."""

    @abstractmethod
    def partial(self, groups: Groups, values: pa.Array) -> State:
        """None of the values is missing, but a group may have none."""

    @abstractmethod
    def merge(self, groups: Groups, state: State) -> State: ...

    @abstractmethod
    def finish(self, state: State) -> pa.Array: ...


class Count(Function):
    def result_type(self, argument: pa.DataType | None) -> pa.DataType:
        return pa.int64()

    def partial(self, groups: Groups, values: pa.Array) -> State:
        return [pa.array(groups.sizes)]

    def merge(self, groups: Groups, state: State) -> State:
        return _added(groups, state)

    def finish(self, state: State) -> pa.Array:
        return state[0]


class Sum(Function):
    """Integers are added in two halves, so that only a total can overflow, never a subtotal."""

    def result_type(self, argument: pa.DataType | None) -> pa.DataType:
        return pa.int64() if _is_whole(_number(argument)) else pa.float64()

    def partial(self, groups: Groups, values: pa.Array) -> State:
        if not _is_whole(values.type):
            return [pa.array(groups.sizes), pa.array(groups.totals(_floats(values)))]
        wide = values if values.type == pa.uint64() else values.cast(pa.int64())
        numbers = wide.to_numpy()
        if not len(numbers) or max(int(numbers.max()), -int(numbers.min())) * len(numbers) < 2**63:
            high, low = np.zeros(groups.count, np.int64), groups.totals(numbers.view(np.int64))
        else:
            high, low = (groups.totals(half.view(np.int64)) for half in _halves(numbers))
        return _carried(groups.sizes, high, low)

    def merge(self, groups: Groups, state: State) -> State:
        totals = _added(groups, state)
        return _carried(*_arrays(totals)) if len(totals) == 3 else totals

    def finish(self, state: State) -> pa.Array:
        counts, *parts = _arrays(state)
        if len(parts) == 1:
            return pa.array(parts[0], mask=counts == 0)
        high, low = parts
        if ((high < -(2**31)) | (high >= 2**31)).any():
            raise InputError("a sum does not fit in 64 bits; sum it as a float")
        return pa.array(high << _HALF | low, mask=counts == 0)


class Average(Sum):
    def result_type(self, argument: pa.DataType | None) -> pa.DataType:
        _number(argument)
        return pa.float64()

    def finish(self, state: State) -> pa.Array:
        counts, *parts = _arrays(state)
        totals = parts[0] if len(parts) == 1 else parts[0] * 2.0**_HALF + parts[1]
        return pa.array(totals / np.maximum(counts, 1), mask=counts == 0)


class Variance(Function):
    """Of a sample. The state has squared distances from the mean, so nothing large cancels."""

    def result_type(self, argument: pa.DataType | None) -> pa.DataType:
        _number(argument)
        return pa.float64()

    def partial(self, groups: Groups, values: pa.Array) -> State:
        numbers = _floats(values)
        means = groups.totals(numbers) / np.maximum(groups.sizes, 1)
        distances = numbers - means.take(groups.of_row)
        squares = groups.totals(np.square(distances, out=distances))
        return [pa.array(groups.sizes), pa.array(means), pa.array(squares)]

    def merge(self, groups: Groups, state: State) -> State:
        counts, means, squares = _arrays(state)
        count = groups.totals(counts)
        mean = groups.totals(counts * means) / np.maximum(count, 1)
        between = counts * (means - mean[groups.of_row]) ** 2
        return [pa.array(count), pa.array(mean), pa.array(groups.totals(squares + between))]

    def finish(self, state: State) -> pa.Array:
        counts, _, squares = _arrays(state)
        return pa.array(self._from_variance(squares / np.maximum(counts - 1, 1)), mask=counts < 2)

    def _from_variance(self, variance: NDArray[Any]) -> NDArray[Any]:
        return variance


class StandardDeviation(Variance):
    def _from_variance(self, variance: NDArray[Any]) -> NDArray[Any]:
        return np.asarray(np.sqrt(variance))


class Extreme(Function):
    """The value that a sort would put first. So it is NaN only if all are."""

    def __init__(self, is_greatest: bool) -> None:
        self._is_greatest = is_greatest

    def result_type(self, argument: pa.DataType | None) -> pa.DataType:
        return _any(argument)

    def partial(self, groups: Groups, values: pa.Array) -> State:
        is_empty = groups.sizes == 0
        if pa.types.is_integer(values.type) or pa.types.is_floating(values.type):
            numbers = values.to_numpy()
            best = np.zeros(groups.count, numbers.dtype)
            best[groups.of_row] = numbers
            (np.fmax if self._is_greatest else np.fmin).at(best, groups.of_row, numbers)
            return [pa.array(best, mask=is_empty)]
        ranked = order(values, is_descending=self._is_greatest)
        places = np.full(groups.count, len(values))
        np.minimum.at(places, groups.of_row[ranked], np.arange(len(values)))
        return [values.take(pa.array(np.append(ranked, 0)[places], mask=is_empty))]

    def merge(self, groups: Groups, state: State) -> State:
        return self.partial(*groups.without_missing(state[0]))

    def finish(self, state: State) -> pa.Array:
        return state[0]


class Quantifier(Extreme):
    """`any` is the greatest truth value, and `all` the least."""

    def result_type(self, argument: pa.DataType | None) -> pa.DataType:
        if _any(argument) != pa.bool_():
            raise TypeError(f"takes true or false, not {argument}")
        return pa.bool_()

    def partial(self, groups: Groups, values: pa.Array) -> State:
        return [super().partial(groups, values.cast(pa.int8()))[0].cast(pa.bool_())]


class Collect(Function):
    """All the values, in ascending order."""

    def result_type(self, argument: pa.DataType | None) -> pa.DataType:
        return pa.list_(_any(argument))

    def partial(self, groups: Groups, values: pa.Array) -> State:
        return [_lists(groups, values.take(np.argsort(groups.of_row)))]

    def merge(self, groups: Groups, state: State) -> State:
        owners = np.repeat(groups.of_row, state[0].value_lengths().to_numpy())
        return self.partial(Groups(owners, groups.count), state[0].flatten())

    def finish(self, state: State) -> pa.Array:
        (lists,) = state
        owners = np.repeat(np.arange(len(lists)), lists.value_lengths().to_numpy())
        values = lists.flatten()
        return _lists(Groups(owners, len(lists)), values.take(order(pa.array(owners), [values])))


class Median(Collect):
    def result_type(self, argument: pa.DataType | None) -> pa.DataType:
        _number(argument)
        return pa.float64()

    def finish(self, state: State) -> pa.Array:
        lists = super().finish(state)
        offsets, numbers = lists.offsets.to_numpy(), np.append(_floats(lists.values), 0)
        twice_middle = offsets[:-1].astype(np.int64) + offsets[1:] - 1
        medians = numbers[twice_middle // 2] / 2 + numbers[(twice_middle + 1) // 2] / 2
        return pa.array(medians, mask=offsets[:-1] == offsets[1:])


class CountDistinct(Collect):
    def result_type(self, argument: pa.DataType | None) -> pa.DataType:
        _any(argument)
        return pa.int64()

    def partial(self, groups: Groups, values: pa.Array) -> State:
        rows = group([pa.array(groups.of_row), values], len(values)).examples
        return super().partial(Groups(groups.of_row[rows], groups.count), values.take(rows))

    def finish(self, state: State) -> pa.Array:
        return state[0].value_lengths()


class EstimateDistinct(Function):
    """HyperLogLog: at most 4 kB for each group, however many values it has."""

    def result_type(self, argument: pa.DataType | None) -> pa.DataType:
        _any(argument)
        return pa.int64()

    def partial(self, groups: Groups, values: pa.Array) -> State:
        (distinct,) = CountDistinct().partial(groups, values)
        sketches = []
        for items in pa.ListArray.from_arrays(distinct.offsets, _hashable(distinct.values)):
            sketch = datasketches.hll_sketch(_SKETCH_BITS)
            for item in items.as_py():
                sketch.update(item)
            sketches.append(sketch.serialize_compact())
        return [pa.array(sketches, pa.large_binary())]

    def merge(self, groups: Groups, state: State) -> State:
        (parts,) = Collect().partial(groups, state[0])
        sketches = [_union(each.as_py()).serialize_compact() for each in parts]
        return [pa.array(sketches, pa.large_binary())]

    def finish(self, state: State) -> pa.Array:
        # A sketch that was never merged has an estimate that depends on the order of its values.
        unions = (_union([sketch, sketch]) for sketch in state[0].to_pylist())
        return pa.array([round(union.get_estimate()) for union in unions], pa.int64())


AGGREGATES: dict[str, Function] = {
    "count": Count(),
    "sum": Sum(),
    "avg": Average(),
    "min": Extreme(is_greatest=False),
    "max": Extreme(is_greatest=True),
    "stddev": StandardDeviation(),
    "variance": Variance(),
    "median": Median(),
    "any": Quantifier(is_greatest=True),
    "all": Quantifier(is_greatest=False),
    "count_distinct": CountDistinct(),
    "approx_count_distinct": EstimateDistinct(),
    "array_agg": Collect(),
}


def _any(argument: pa.DataType | None) -> pa.DataType:
    if argument is None:
        raise TypeError("takes one argument")
    return argument


def _number(argument: pa.DataType | None) -> pa.DataType:
    kind = _any(argument)
    if not (_is_whole(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind)):
        raise TypeError(f"takes a number, not {kind}")
    return kind


def _is_whole(kind: pa.DataType) -> bool:
    return bool(pa.types.is_integer(kind) or pa.types.is_boolean(kind) or pa.types.is_null(kind))


def _floats(values: pa.Array) -> NDArray[Any]:
    return np.asarray(values.cast(pa.float64(), safe=False))


def _arrays(state: State) -> list[NDArray[Any]]:
    return [column.to_numpy() for column in state]


def _added(groups: Groups, state: State) -> State:
    return [pa.array(groups.totals(column)) for column in _arrays(state)]


def _halves(numbers: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    return numbers >> _HALF, numbers & (2**_HALF - 1)


def _carried(counts: NDArray[Any], high: NDArray[Any], low: NDArray[Any]) -> State:
    carry, low = _halves(low)
    return [pa.array(counts), pa.array(high + carry), pa.array(low)]


def _lists(groups: Groups, values_by_group: pa.Array) -> pa.Array:
    offsets = pa.array(np.append(0, np.cumsum(groups.sizes)), pa.int32())
    return pa.ListArray.from_arrays(offsets, values_by_group)


def _hashable(values: pa.Array) -> pa.Array:
    """A sketch takes integers, floats and text, but ignores empty text."""
    if pa.types.is_signed_integer(values.type) or pa.types.is_floating(values.type):
        return values
    rows = zip(*(plain_values(leaf) for leaf in comparable(values)), strict=True)
    return pa.array(map(repr, rows), pa.large_string())


def _union(sketches: list[bytes]) -> Any:
    union = datasketches.hll_union(_SKETCH_BITS)
    for sketch in sketches:
        union.update(datasketches.hll_sketch.deserialize(sketch))
    return union.get_result()
