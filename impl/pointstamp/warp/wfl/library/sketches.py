"""HyperLogLog sketches, which are bytes and so fit in a row, and Bloom filters."""

import hashlib
from collections.abc import Iterable
from typing import Any

import pyarrow as pa
import rbloom

from pointstamp import InputError
from pointstamp.warp import hyperloglog
from pointstamp.warp.python_values import python_values
from pointstamp.warp.wfl.columns import converted
from pointstamp.warp.wfl.library.sets import comparable_type
from pointstamp.warp.wfl.rowwise import row_by_row
from pointstamp.warp.wfl.signatures import BYTES, FLOAT, SINGLE, Function, exactly, fixed, list_of
from pointstamp.warp.wfl.types import Opaque, Type

BLOOM_FILTER = Opaque("a Bloom filter")


def _spelling(value: Any) -> str:
    """The same for equal values, whatever their type's width, and in every process."""
    if isinstance(value, float) and value.is_integer():
        return repr(int(value))
    return repr(value.timestamp() if getattr(value, "tzinfo", None) else value)


def _sketch(values: Iterable[Any]) -> bytes:
    return hyperloglog.sketch(sorted({_spelling(value) for value in values if value is not None}))


def _union(sketches: Iterable[bytes | None]) -> bytes:
    return hyperloglog.union(sorted(filter(None, sketches)))


def _stable_hash(value: Any) -> int:
    """Python's own hash of text differs from one process to the next."""
    digest = hashlib.blake2b(_spelling(value).encode(), digest_size=16).digest()
    return int.from_bytes(digest, "big", signed=True)


class BloomFilter:
    def __init__(self, items: pa.ListScalar, error_rate: float = 0.01) -> None:
        if not 1e-12 <= error_rate < 1:
            raise InputError("a Bloom filter's error rate must be at least 1e-12, and below 1")
        values = items.values.drop_null().unique()
        bloom = rbloom.Bloom(max(len(values), 1), error_rate, _stable_hash)
        bloom.update(python_values(values))
        self.type = values.type
        self._bytes = bloom.save_bytes()

    def may_have(self, values: pa.Array) -> pa.Array:
        bloom = rbloom.Bloom.load_bytes(self._bytes, _stable_hash)
        if pa.types.is_temporal(values.type) and pa.types.is_temporal(self.type):
            values = converted(values, self.type)
        encoded = values.dictionary_encode()
        answers = [each in bloom for each in python_values(encoded.dictionary)]
        return pa.array(answers, pa.bool_()).take(encoded.indices)


def _membership_type(value: Type, bloom: BloomFilter) -> Type:
    comparable_type(value, bloom.type)
    return pa.bool_()


FUNCTIONS = [
    Function("hll", (list_of(SINGLE),), pa.binary(), row_by_row(_sketch, pa.binary())),
    Function("hll_union", (list_of(BYTES),), pa.binary(), row_by_row(_union, pa.binary())),
    Function("hll_count", (BYTES,), pa.int64(), row_by_row(hyperloglog.estimate, pa.int64())),
    Function(
        "bloom",
        (fixed(list_of(SINGLE), as_arrow=True), fixed(FLOAT)),
        BLOOM_FILTER,
        BloomFilter,
        optional=1,
    ),
    Function(
        "in",
        (SINGLE, fixed(exactly(BLOOM_FILTER))),
        _membership_type,
        lambda values, bloom: bloom.may_have(values),
    ),
]
