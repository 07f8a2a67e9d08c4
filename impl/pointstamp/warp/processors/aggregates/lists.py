"""The aggregates that keep all the values of each group, its distinct ones, or their sketch."""

import numpy as np
import pyarrow as pa

from pointstamp.support.arrays import lengths, lists_of, owners
from pointstamp.warp import hyperloglog
from pointstamp.warp.processors.aggregates.function import (
    Function,
    State,
    any_value,
    floats,
    number,
)
from pointstamp.warp.processors.groups import Groups, group
from pointstamp.warp.processors.keys import comparable, plain_values
from pointstamp.warp.processors.ordering import order


class Collect(Function):
    """All the values, in ascending order."""

    def result_type(self, argument: pa.DataType | None) -> pa.DataType:
        return pa.list_(any_value(argument))

    def partial(self, groups: Groups, values: pa.Array) -> State:
        return [lists_of(values.take(np.argsort(groups.of_row)), groups.sizes)]

    def merge(self, groups: Groups, state: State) -> State:
        of_value = np.repeat(groups.of_row, lengths(state[0]))
        return self.partial(Groups(of_value, groups.count), state[0].flatten())

    def finish(self, state: State) -> pa.Array:
        counts, values = lengths(state[0]), state[0].flatten()
        return lists_of(values.take(order(pa.array(owners(counts)), [values])), counts)


class Median(Collect):
    def result_type(self, argument: pa.DataType | None) -> pa.DataType:
        number(argument)
        return pa.float64()

    def finish(self, state: State) -> pa.Array:
        lists = super().finish(state)
        offsets, numbers = lists.offsets.to_numpy(), np.append(floats(lists.values), 0)
        twice_middle = offsets[:-1].astype(np.int64) + offsets[1:] - 1
        medians = numbers[twice_middle // 2] / 2 + numbers[(twice_middle + 1) // 2] / 2
        return pa.array(medians, mask=offsets[:-1] == offsets[1:])


class CountDistinct(Collect):
    def result_type(self, argument: pa.DataType | None) -> pa.DataType:
        any_value(argument)
        return pa.int64()

    def partial(self, groups: Groups, values: pa.Array) -> State:
        rows = group([pa.array(groups.of_row), values], len(values)).examples()
        return super().partial(Groups(groups.of_row[rows], groups.count), values.take(rows))

    def finish(self, state: State) -> pa.Array:
        return state[0].value_lengths()


class EstimateDistinct(Function):
    """HyperLogLog: at most 4 kB for each group, however many values it has."""

    def result_type(self, argument: pa.DataType | None) -> pa.DataType:
        any_value(argument)
        return pa.int64()

    def partial(self, groups: Groups, values: pa.Array) -> State:
        (distinct,) = CountDistinct().partial(groups, values)
        lists = pa.ListArray.from_arrays(distinct.offsets, _hashable(distinct.values))
        sketches = [hyperloglog.sketch(items.as_py()) for items in lists]
        return [pa.array(sketches, pa.large_binary())]

    def merge(self, groups: Groups, state: State) -> State:
        (parts,) = Collect().partial(groups, state[0])
        sketches = [hyperloglog.union(each.as_py()) for each in parts]
        return [pa.array(sketches, pa.large_binary())]

    def finish(self, state: State) -> pa.Array:
        # A sketch that was never merged has an estimate that depends on the order of its values.
        unions = (hyperloglog.union([sketch, sketch]) for sketch in state[0].to_pylist())
        return pa.array(map(hyperloglog.estimate, unions), pa.int64())


def _hashable(values: pa.Array) -> pa.Array:
    """A sketch takes integers, floats and text, but ignores empty text."""
    if pa.types.is_signed_integer(values.type) or pa.types.is_floating(values.type):
        return values
    rows = zip(*(plain_values(leaf) for leaf in comparable(values)), strict=True)
    return pa.array(map(repr, rows), pa.large_string())
