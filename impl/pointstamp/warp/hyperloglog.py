"""HyperLogLog sketches as bytes, on Apache DataSketches."""

from collections.abc import Iterable
from typing import Any

from pointstamp import InputError
from pointstamp.syntax.libraries import library

_REGISTER_BITS = 12
"""4,096 registers, for a standard error of 1.6%."""


def sketch(items: Iterable[int | float | str]) -> bytes:
    """Empty text is ignored."""
    native = _datasketches().hll_sketch(_REGISTER_BITS)
    for item in items:
        native.update(item)
    return bytes(native.serialize_compact())


def union(sketches: Iterable[bytes]) -> bytes:
    native = _datasketches().hll_union(_REGISTER_BITS)
    for each in sketches:
        native.update(_opened(each))
    return bytes(native.get_result().serialize_compact())


def estimate(stored: bytes) -> int:
    return round(float(_opened(stored).get_estimate()))


def _datasketches() -> Any:
    return library("datasketches", "a HyperLogLog sketch")


def _opened(stored: bytes) -> Any:
    datasketches = _datasketches()
    try:
        return datasketches.hll_sketch.deserialize(stored)
    except (ValueError, IndexError, RuntimeError):
        raise InputError("these bytes are not a HyperLogLog sketch") from None
