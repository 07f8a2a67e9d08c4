"""The aggregates that keep one value of each group."""

import numpy as np
import pyarrow as pa

from pointstamp.warp.processors.aggregates.function import Function, State, any_value
from pointstamp.warp.processors.groups import Groups
from pointstamp.warp.processors.ordering import order


class Extreme(Function):
    """The value that a sort would put first. So it is NaN only if all are."""

    def __init__(self, is_greatest: bool) -> None:
        self._is_greatest = is_greatest

    def result_type(self, argument: pa.DataType | None) -> pa.DataType:
        return any_value(argument)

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
        if any_value(argument) != pa.bool_():
            raise TypeError(f"takes true or false, not {argument}")
        return pa.bool_()

    def partial(self, groups: Groups, values: pa.Array) -> State:
        return [super().partial(groups, values.cast(pa.int8()))[0].cast(pa.bool_())]
