"""Tensors. In a row, one is an array of numbers, or an array of equally long tensors."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from pointstamp import InputError
from pointstamp.support.arrays import lengths, owners


def is_list(kind: pa.DataType) -> bool:
    return bool(
        pa.types.is_list(kind) or pa.types.is_large_list(kind) or pa.types.is_fixed_size_list(kind)
    )


def rank_of(kind: pa.DataType) -> int:
    return 1 + rank_of(kind.value_type) if is_list(kind) else 0


def element_of(kind: pa.DataType) -> pa.DataType:
    return element_of(kind.value_type) if is_list(kind) else kind


def tensor_type(element: pa.DataType, rank: int) -> pa.DataType:
    return pa.list_(tensor_type(element, rank - 1)) if rank else element


def are_whole(column: pa.Array) -> NDArray[np.bool_]:
    """For each row, whether its tensor and everything in it is present."""
    whole: NDArray[np.bool_] = np.array(column.is_valid())
    if is_list(column.type):
        rows = owners(lengths(column))
        whole[rows[~are_whole(column.flatten())]] = False
    return whole


def stacked(column: pa.Array) -> NDArray[Any]:
    """Whole tensors as one NumPy array, whose first axis is the rows."""
    shape = [len(column)]
    while is_list(column.type):
        lengths = pc.unique(pc.list_value_length(column)).to_pylist()
        if len(lengths) > 1:
            first, second = sorted(lengths)[:2]
            raise InputError(f"tensors must have one shape, but have lengths {first} and {second}")
        shape.append(lengths[0] if lengths else 0)
        column = column.flatten()
    return np.asarray(column).reshape(shape)


def unstacked(array: NDArray[Any]) -> pa.Array:
    """
    >>> unstacked(np.arange(4).reshape(2, 1, 2)).to_pylist()
    [[[0, 1]], [[2, 3]]]
    """
    column = pa.array(array.reshape(-1))
    for axis in reversed(range(1, array.ndim)):
        starts = np.arange(np.prod(array.shape[:axis]) + 1) * array.shape[axis]
        column = pa.ListArray.from_arrays(pa.array(starts, pa.int32()), column)
    return column
