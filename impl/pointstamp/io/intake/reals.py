"""Columns of `numbers.Real`: integers if a batch has nothing else, and otherwise floats.

A column of decimals stays as it is, since those are exact.

A float cannot hold every integer beyond 2**53. A column that has such an integer among floats is
`MIXED` until `unmixed` cuts its batch into batches of one kind.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import pairwise
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pointstamp.io.reading.columns import conform, misfit, plain
from pointstamp.io.reading.json_lines import column_of
from pointstamp.io.reading.parser import MalformedError
from pointstamp.io.reading.spelling import Spelling

MIXED = pa.struct({"pointstamp:integer": pa.int64(), "pointstamp:float": pa.float64()})

EXACT_BELOW = 2.0**53
_SAMPLE = 16

_Values: TypeAlias = pa.Array | Sequence[Any]


def reals(values: _Values, name: str, spelling: Spelling) -> pa.Array:
    def convert(some: _Values, kind: pa.DataType) -> pa.Array:
        conversion = conform if isinstance(some, pa.Array) else column_of
        return conversion(some, pa.field(name, kind), spelling)

    if isinstance(values, pa.Array):
        values = plain(values)
        if values.type == MIXED or pa.types.is_decimal(values.type):
            return values
        if pa.types.is_floating(values.type) or spelling.is_survey:
            return convert(values, pa.float64())
    if isinstance(values, pa.Array) or float not in map(type, values):
        with suppress(MalformedError):
            convert(values[:_SAMPLE], pa.int64())  # Failing is slow, so fail on a few if possible.
            return convert(values, pa.int64())
    floats = convert(values, pa.float64())
    large = pc.indices_nonzero(pc.greater_equal(pc.abs(floats), EXACT_BELOW)).to_pylist()
    integers = {row: _integer(values[row : row + 1], name, convert) for row in large}
    if not any(integers.values()):
        return floats
    exact = pa.array(map(integers.get, range(len(floats))), pa.int64())
    return pa.StructArray.from_arrays([exact, floats], fields=list(MIXED))


def unmixed(batch: pa.RecordBatch) -> Iterator[pa.RecordBatch]:
    """The same rows in order, without `MIXED` columns."""
    if MIXED not in batch.schema.types:
        yield batch
        return
    index = batch.schema.types.index(MIXED)
    integers, floats = batch.column(index).flatten()
    is_integer = integers.is_valid().to_numpy(zero_copy_only=False)
    edges = [0, *(np.flatnonzero(np.diff(is_integer)) + 1).tolist(), len(batch)]
    for start, stop in pairwise(edges):
        column = (integers if is_integer[start] else floats)[start:stop]
        yield from unmixed(batch[start:stop].set_column(index, batch.schema.names[index], column))


def _integer(
    one: _Values, name: str, convert: Callable[[_Values, pa.DataType], pa.Array]
) -> int | None:
    """A large value as an integer, or None if it was given as a float."""
    value = one[0].as_py() if isinstance(one, pa.Array) else one[0]
    if isinstance(value, float):
        return None
    try:
        integer: int = convert(one, pa.int64())[0].as_py()
    except MalformedError:
        if str(value).strip().lstrip("+-").isdecimal():
            raise misfit(value, pa.field(name, pa.int64())) from None
        return None
    return integer
