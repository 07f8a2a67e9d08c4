"""Membership, and sets: lists in ascending order, with no value twice and none missing."""

from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from pointstamp import InputError
from pointstamp.support.arrays import flags, kept, lengths, owners, starts
from pointstamp.warp.processors.groups import group
from pointstamp.warp.wfl import columns
from pointstamp.warp.wfl.library.arrays import concatenated, same_type, sorted_lists
from pointstamp.warp.wfl.signatures import LIST, SINGLE, Function, fixed, list_of
from pointstamp.warp.wfl.types import Type, common, describe


def comparable_type(one: Type, other: Type) -> Type:
    if (type_ := common(one, other)) is None:
        raise InputError(f"{describe(one)} does not go with {describe(other)}")
    return type_


def positions_in(values: pa.Array, known: pa.Array) -> pa.Array:
    """Where each value is among the known ones. As with `==`, -0.0 is 0.0 and NaN is nothing."""
    type_ = comparable_type(values.type, known.type)
    values, known = (columns.converted(each, type_) for each in (values, known))
    if pa.types.is_floating(type_):
        values, known = (pc.add(each, pa.scalar(0, type_)) for each in (values, known))
        values = pc.if_else(pc.is_nan(values), None, values)
    return pc.index_in(values, known, skip_nulls=True)


def _membership_type(value: Type, items: Type | pa.ListScalar) -> Type:
    comparable_type(value, (items.type if isinstance(items, pa.Scalar) else items).value_type)
    return pa.bool_()


def _is_in_constant(values: pa.Array, items: pa.ListScalar) -> pa.Array:
    found = positions_in(values, items.values).is_valid()
    return pc.if_else(values.is_valid(), found, None) if values.null_count else found


def _is_in(values: pa.Array, lists: pa.Array) -> pa.Array:
    rows, type_ = owners(lengths(lists)), comparable_type(values.type, lists.type.value_type)
    found = np.zeros(len(values), np.bool_)
    if not pa.types.is_null(type_):
        sides = (columns.converted(each, type_) for each in (values.take(rows), lists.flatten()))
        found[rows[flags(pc.equal(*sides))]] = True
    return pa.array(found, mask=flags(pc.or_(values.is_null(), lists.is_null())))


def _numbered(lists: pa.Array) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """A number for each element, the same for equal ones of a list; and an element for each."""
    rows = owners(lengths(lists))
    groups = group([pa.array(rows), lists.flatten()], len(rows))
    return groups.of_row, groups.examples()


def _set(lists: pa.Array) -> pa.Array:
    numbers, examples = _numbered(lists)
    keeps = np.zeros(len(numbers), np.bool_)
    keeps[examples] = True
    return sorted_lists(kept(lists, keeps & flags(lists.flatten().is_valid())))


def _selected(in_second: bool) -> Callable[[pa.Array, pa.Array], pa.Array]:
    def select(first: pa.Array, second: pa.Array) -> pa.Array:
        both = concatenated(first, second)
        counts = lengths(both)
        rows = owners(counts)
        is_of_second = np.arange(len(rows)) >= (starts(counts) + lengths(first))[rows]
        numbers, _ = _numbered(both)
        is_shared = np.isin(numbers, numbers[is_of_second])
        return _set(kept(both, ~is_of_second & (is_shared == in_second)))

    return select


def _combination(name: str, kernel: Callable[[pa.Array, pa.Array], pa.Array]) -> Function:
    return Function(name, (LIST, LIST), same_type, kernel, unifies=True)


FUNCTIONS = [
    Function(
        "in",
        (SINGLE, fixed(list_of(SINGLE), as_arrow=True)),
        _membership_type,
        _is_in_constant,
        adapts=True,
    ),
    Function("in", (SINGLE, list_of(SINGLE)), _membership_type, _is_in),
    Function("set", (LIST,), same_type, _set),
    _combination("union", lambda first, second: _set(concatenated(first, second))),
    _combination("intersection", _selected(in_second=True)),
    _combination("difference", _selected(in_second=False)),
]
