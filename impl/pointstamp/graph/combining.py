"""Combiners, which fold the messages for one vertex into one, on both sides of the exchange."""

from collections.abc import Sequence
from typing import Any

import numpy as np

import pointstamp as ps
from pointstamp.graph.arrays import Array, Places


def is_combiner(function: object) -> bool:
    """Whether it is known to be associative and commutative."""
    logical = np.logical_or, np.logical_and, np.bitwise_or, np.bitwise_and, np.bitwise_xor
    return function in (np.add, np.multiply, np.minimum, np.maximum, *logical)


def combine(combiner: np.ufunc, places: Places, values: Array, size: int) -> Array:
    """The fold of the values at each of `size` places. One that has none holds anything.

    >>> combine(np.minimum, np.array([1, 0, 1]), np.array([7, 8, 9]), 2).tolist()
    [8, 7]
    """
    _check_text(combiner, values)
    if combiner is np.add and values.dtype == np.bool_:
        values = values.astype(np.int64)
    folded = np.empty((size, *values.shape[1:]), values.dtype)
    if combiner.identity is None:
        folded[places] = values  # The least and the greatest do not mind seeing a value twice.
    else:
        folded[:] = np.array(combiner.identity).astype(values.dtype)
    with np.errstate(invalid="ignore"):
        combiner.at(folded, places, values)
    return folded


def fold(aggregator: np.ufunc, values: Array) -> Any:
    """The fold of one or more values."""
    _check_text(aggregator, values)
    return aggregator.reduce(values)


def fold_parts(aggregator: np.ufunc, parts: Sequence[Any]) -> Any:
    """The fold of some results of `fold`, which for text and wide integers are Python's own."""
    are_objects = any(isinstance(part, int | str) for part in parts)
    return fold(aggregator, np.array(parts, object if are_objects else None))


def _check_text(function: np.ufunc, values: Array) -> None:
    if function.identity is not None and values.size and isinstance(values.flat[0], str):
        raise ps.JobError(f"text is folded by minimum or maximum, not by {function.__name__}")


def occupied(places: Places, size: int) -> Places:
    """The distinct places in rising order, at a cost that follows their number and not `size`."""
    if len(places) == 1:
        return places
    if 16 * len(places) < size:
        ordered = np.sort(places)
        return ordered[np.diff(ordered, prepend=-1) > 0]
    is_occupied = np.zeros(size, np.bool_)
    is_occupied[places] = True
    return np.flatnonzero(is_occupied)


def positions_among(distinct: Places, places: Places, size: int) -> Places:
    """Where each place is in the result of `occupied`."""
    if len(distinct) == size:
        return places
    if 64 * len(places) < size:
        return distinct.searchsorted(places)
    positions = np.empty(size, np.intp)
    positions[distinct] = np.arange(len(distinct))
    return positions.take(places)
