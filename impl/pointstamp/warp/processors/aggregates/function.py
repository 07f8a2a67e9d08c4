"""What an aggregate function is, and the checks of its argument's type.

A state is some columns with a row for each group. Merging is associative and commutative, up to
the rounding of floats, so rows may be divided among workers in any way.
"""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from pointstamp.warp.processors.groups import Groups

State = list[pa.Array]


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


def any_value(argument: pa.DataType | None) -> pa.DataType:
    if argument is None:
        raise TypeError("takes one argument")
    return argument


def number(argument: pa.DataType | None) -> pa.DataType:
    kind = any_value(argument)
    if not (is_whole(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind)):
        raise TypeError(f"takes a number, not {kind}")
    return kind


def is_whole(kind: pa.DataType) -> bool:
    return bool(pa.types.is_integer(kind) or pa.types.is_boolean(kind) or pa.types.is_null(kind))


def floats(values: pa.Array) -> NDArray[Any]:
    is_float = values.type == pa.float64()
    return np.asarray(values if is_float else values.cast(pa.float64(), safe=False))
