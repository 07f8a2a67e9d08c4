"""The aggregates whose states are added up: counts, sums, means and variances."""

from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from pointstamp import InputError
from pointstamp.support.arrays import magnitude
from pointstamp.warp.processors.aggregates.function import (
    Function,
    State,
    floats,
    is_whole,
    number,
)
from pointstamp.warp.processors.groups import Groups

_HALF = 32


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
        return pa.int64() if is_whole(number(argument)) else pa.float64()

    def partial(self, groups: Groups, values: pa.Array) -> State:
        if not is_whole(values.type):
            return [pa.array(groups.sizes), pa.array(groups.totals(floats(values)))]
        wide = values if values.type == pa.uint64() else values.cast(pa.int64())
        numbers = wide.to_numpy()
        if magnitude(numbers) * len(numbers) < 2**63:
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
        number(argument)
        return pa.float64()

    def finish(self, state: State) -> pa.Array:
        counts, *parts = _arrays(state)
        totals = parts[0] if len(parts) == 1 else parts[0] * 2.0**_HALF + parts[1]
        return pa.array(totals / np.maximum(counts, 1), mask=counts == 0)


class Variance(Function):
    """Of a sample. The state has squared distances from the mean, so nothing large cancels."""

    def result_type(self, argument: pa.DataType | None) -> pa.DataType:
        number(argument)
        return pa.float64()

    def partial(self, groups: Groups, values: pa.Array) -> State:
        numbers = floats(values)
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


def _arrays(state: State) -> list[NDArray[Any]]:
    return [column.to_numpy() for column in state]


def _added(groups: Groups, state: State) -> State:
    return [pa.array(groups.totals(column)) for column in _arrays(state)]


def _halves(numbers: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    return numbers >> _HALF, numbers & (2**_HALF - 1)


def _carried(counts: NDArray[Any], high: NDArray[Any], low: NDArray[Any]) -> State:
    carry, low = _halves(low)
    return [pa.array(counts), pa.array(high + carry), pa.array(low)]
