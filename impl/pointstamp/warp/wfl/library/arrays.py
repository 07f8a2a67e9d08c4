"""Lists. Integers count from 0, and negative ones from the end."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pointstamp import InputError
from pointstamp.support.arrays import Integers, flags, lengths, lists_of, missing, owners, starts
from pointstamp.warp.processors.ordering import order
from pointstamp.warp.wfl.signatures import INTEGER, LIST, Function, fixed, list_of
from pointstamp.warp.wfl.types import Type

MAX_RANGE = 1_000_000
_MOST_ELEMENTS = 2**27


def sorted_lists(lists: pa.Array) -> pa.Array:
    counts, elements = lengths(lists), lists.flatten()
    ranked = order(pa.array(owners(counts)), [elements])
    return lists_of(elements.take(ranked), counts, missing(lists))


def concatenated(*parts: pa.Array) -> pa.Array:
    rows = np.concatenate([owners(lengths(part)) for part in parts])
    elements = pa.concat_arrays([part.flatten() for part in parts])
    counts = np.bincount(rows, minlength=len(parts[0]))
    return lists_of(elements.take(np.argsort(rows, kind="stable")), counts, _any_missing(*parts))


def _any_missing(*arguments: pa.Array) -> pa.Array:
    return pa.array(np.any([flags(each.is_null()) for each in arguments], axis=0))


def _integers(values: pa.Array) -> Integers:
    """Far enough from the limits of 64 bits for sums."""
    return np.asarray(np.clip(values.fill_null(0).to_numpy(), -(2**40), 2**40))


def _ranks(counts: Integers) -> Integers:
    """For each element, its position in its list."""
    return np.arange(counts.sum()) - np.repeat(starts(counts), counts)


def _element(lists: pa.Array | pa.ListScalar, positions: pa.Array) -> pa.Array:
    if isinstance(lists, pa.Scalar):
        elements, counts, first = lists.values, np.array([len(lists)]), np.array([0])
    else:
        elements, counts = lists.flatten(), lengths(lists)
        first = starts(counts)
    wanted = _integers(positions)
    wanted = np.where(wanted < 0, wanted + counts, wanted)
    is_absent = (wanted < 0) | (wanted >= counts) | flags(positions.is_null())
    return elements.take(pa.array(first + wanted, mask=is_absent))


def _slice(lists: pa.Array, start: pa.Array, end: pa.Array | None = None) -> pa.Array:
    counts = lengths(lists)
    end = pa.array(counts) if end is None else end
    low, high = (
        np.clip(np.where(each < 0, each + counts, each), 0, counts)
        for each in (_integers(start), _integers(end))
    )
    absent = _any_missing(lists, start, end)
    taken = np.where(flags(absent), 0, np.maximum(high - low, 0))
    positions = np.repeat(starts(counts) + low, taken) + _ranks(taken)
    return lists_of(lists.flatten().take(positions), taken, absent)


def _reverse(lists: pa.Array) -> pa.Array:
    counts = lengths(lists)
    positions = np.repeat(np.cumsum(counts) - 1, counts) - _ranks(counts)
    return lists_of(lists.flatten().take(positions), counts, missing(lists))


def _flatten(lists: pa.Array) -> pa.Array:
    inner = lists.flatten()
    counts = np.bincount(owners(lengths(lists)), lengths(inner), len(lists)).astype(np.int64)
    return lists_of(inner.flatten(), counts, missing(lists))


def _range(*ends: pa.Array) -> pa.Array:
    first, last = ends if len(ends) == 2 else (pa.repeat(0, len(ends[0])), ends[0])
    counts = np.maximum(_integers(pc.subtract_checked(last, first)), 0)
    if counts.max(initial=0) > MAX_RANGE or counts.sum() > _MOST_ELEMENTS:
        raise InputError(f"a range may have {MAX_RANGE:,} numbers, and fewer if many rows have one")
    numbers = np.repeat(first.fill_null(0).to_numpy(), counts) + _ranks(counts)
    return lists_of(pa.array(numbers), counts, _any_missing(first, last))


def same_type(type_: Type, *_: Type) -> Type:
    return type_


def element_type(type_: Type, *_: Type) -> Type:
    return type_.value_type


FUNCTIONS = [
    Function("len", (LIST,), pa.int64(), pc.list_value_length),
    Function(
        "[]",
        (fixed(LIST, as_arrow=True), INTEGER),
        lambda items, _: items.type.value_type,
        _element,
    ),
    Function("[]", (LIST, INTEGER), element_type, _element),
    Function("slice", (LIST, INTEGER, INTEGER), same_type, _slice, optional=1),
    Function("concat", (LIST, LIST), same_type, concatenated, variadic=True, unifies=True),
    Function("sort", (LIST,), same_type, sorted_lists),
    Function("reverse", (LIST,), same_type, _reverse),
    Function("flatten", (list_of(LIST),), element_type, _flatten),
    Function("range", (INTEGER, INTEGER), pa.list_(pa.int64()), _range, optional=1),
]
