"""Kernels made of plain Python functions."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from pointstamp.warp.python_values import python_values
from pointstamp.warp.wfl.columns import Column, column_of
from pointstamp.warp.wfl.types import Type


def row_by_row(function: Callable[..., Any], result: Type) -> Callable[..., Column]:
    """Where an argument is missing, so is the result, and the function is not called."""
    return partial(_each_row, function, result)


def _each_row(function: Callable[..., Any], result: Type, *arguments: Any) -> Column:
    length = next(len(each) for each in arguments if _is_column(each))
    values = [python_values(each) if _is_column(each) else [each] * length for each in arguments]
    rows = zip(*values, strict=True)
    results = [None if any(each is None for each in row) else function(*row) for row in rows]
    return column_of(results, result)


def _is_column(argument: Any) -> bool:
    return isinstance(argument, pa.Array | np.ndarray)
