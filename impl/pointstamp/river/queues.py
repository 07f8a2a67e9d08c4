"""Queues between vertices: how items travel, and how they find their worker."""

import sys
from dataclasses import dataclass
from enum import Enum, auto
from functools import cache
from itertools import count, islice
from typing import Any, NamedTuple

import numpy as np

from pointstamp import Time, Vertex, key_group
from pointstamp.river.program import Output

KEY_GROUPS = 1024
_SAMPLED_VALUES = 200


class Parcel(NamedTuple):
    """Consecutive items of one queue. It is one record, so that routing costs nothing per item."""

    key: int
    number: int | None
    """Its place among the queue's parcels, or None if that does not matter."""
    items: list[Any]

    def _for_another_reader(self) -> "Parcel":
        """No operator changes an item, so those on one worker may share them."""
        return Parcel(self.key, self.number, list(self.items))

    def __sizeof__(self) -> int:
        """For flow control, which would not look deep enough to find what items hold."""
        return _weight(self.items, _SAMPLED_VALUES)


def _weight(value: Any, effort: int) -> int:
    """A value's size in bytes, estimated from about `effort` of its innermost parts."""
    if isinstance(value, np.ndarray):
        return int(value.nbytes)  # A view would not count its data.
    size = sys.getsizeof(value)
    if not isinstance(value, list | tuple | dict):
        value = getattr(value, "__dict__", ())
    if not value or not effort:
        return size
    parts = value.items() if isinstance(value, dict) else value
    # A tuple's fields differ, but a list's elements are much alike.
    sample = list(islice(parts, 8 if isinstance(value, tuple) else 2))
    sampled = sum(_weight(part, (effort - 1) // len(sample)) for part in sample)
    return size + sampled * len(value) // len(sample)


def key_of(parcel: Parcel) -> int:
    return parcel.key


def spread_key(index: int, among: int) -> int:
    """One of `among` keys that are spread evenly over the workers, however many those are.

    >>> [key_group(spread_key(index, 3)) for index in range(3)]
    [0, 342, 683]
    """
    return _key_in_each_group()[-(-index * KEY_GROUPS // among) % KEY_GROUPS]


@cache
def _key_in_each_group() -> dict[int, int]:
    keys: dict[int, int] = {}
    candidates = count()
    while len(keys) < KEY_GROUPS:
        key = next(candidates)
        keys.setdefault(key_group(key), key)
    return keys


class Inlet(Enum):
    """What a batch is, at an input port."""

    PARCELS = auto()
    ITEMS = auto()
    BLOCK = auto()
    SCATTERED_BLOCK = auto()
    WAKING = auto()

    def parcels(self, batch: Any, key: int) -> list[Parcel]:
        if self is Inlet.PARCELS:
            return list(batch)
        if self is Inlet.ITEMS:
            return [Parcel(key, None, as_rows(batch))]
        return [Parcel(key, None, [] if self is Inlet.WAKING else [batch])]


@dataclass(frozen=True)
class ToStation:
    """A queue to a vertex that is on one worker."""

    key: int
    keeps_order: bool = True


@dataclass(frozen=True)
class ToCopies:
    """A queue to a vertex of which any worker's copy will do."""


Outlet = ToStation | ToCopies | Output


def send_records(vertex: Vertex, port: int, output: Output, items: list[Any], time: Time) -> None:
    batches = list(map(output.unpack, items)) if output.unpack else [items]
    # A callback's lists are joined, so Arrow batches between them would lose their place.
    if any(isinstance(batch, list) and batch for batch in batches):
        batches = list(map(as_rows, batches))
    for batch in batches:
        vertex.send_batch(port, batch, time)


def as_rows(batch: Any) -> list[Any]:
    if isinstance(batch, list):
        return batch
    return list(zip(*(column.to_pylist() for column in batch.columns), strict=True))
