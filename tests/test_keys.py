import dataclasses
import datetime as dt
import enum
import os
import subprocess
import sys
from collections import Counter
from decimal import Decimal
from fractions import Fraction
from zlib import crc32

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

import pointstamp as ps
from pointstamp.keys import key_group, key_groups, key_hash, owner, row_groups

int64 = st.integers(-(2**63), 2**63 - 1)
CELLS = {
    pa.int64(): int64,
    pa.int8(): st.integers(-128, 127),
    pa.uint64(): st.integers(0, 2**64 - 1),
    pa.float64(): st.floats(allow_nan=False),
    pa.string(): st.text(),
    pa.large_string(): st.text(),
    pa.binary(): st.binary(),
    pa.bool_(): st.booleans(),
    pa.date32(): st.dates(),
    pa.timestamp("us"): st.datetimes(),
    pa.timestamp("us", "UTC"): st.datetimes(timezones=st.just(dt.UTC)),
    pa.null(): st.none(),
}


class Colour(enum.Enum):
    RED = 1


@dataclasses.dataclass(frozen=True)
class Point:
    x: float


def test_the_hash_is_the_documented_one():
    golden, mask = 0x9E3779B97F4A7C15, 2**64 - 1
    assert key_hash(-1) == mask
    assert key_hash("é") == 2**32 + crc32("é".encode())
    product = (4 * 2**32 + 7) * golden & mask
    assert key_hash((7,)) == product ^ product >> 32
    assert key_group(7) == (7 * golden & mask) >> 54


@pytest.mark.parametrize(
    "equal",
    [
        [1, 1.0, True, Decimal(1), Fraction(1), np.int32(1), np.float32(1), np.True_],
        [0, -0.0, False],
        [0.5, Decimal("0.5"), Fraction(1, 2)],
        [2**70, float(2**70)],
        [(1, ("a", None)), (1.0, ("a", None))],
        [frozenset([1, 9]), frozenset([9.0, 1])],
        [Point(1), Point(1.0)],
        [Colour.RED, Colour(1)],
        [dt.datetime.fromisoformat(t) for t in ("2024-01-01T01:00+01:00", "2024-01-01T00:00Z")],
    ],
)
def test_equal_keys_hash_alike(equal):
    assert len({key_hash(key) for key in equal}) == 1


def test_the_hash_does_not_depend_on_the_interpreters_seed():
    keys = '["a", b"b", None, (1, "x"), frozenset("abc"), 0.5]'
    program = f"from pointstamp.keys import key_hash; print([key_hash(k) for k in {keys}])"
    printed = {
        subprocess.check_output(
            [sys.executable, "-c", program], env=os.environ | {"PYTHONHASHSEED": seed}
        )
        for seed in "12"
    }
    assert len(printed) == 1


@pytest.mark.parametrize("key", [object(), [1], {"a": 1}, (1, object())])
def test_a_type_without_a_stable_hash_is_refused_by_name(key):
    with pytest.raises(ps.JobError, match=r"type (object|list|dict) has no hash"):
        key_hash(key)


@given(st.one_of(st.lists(st.integers()), st.lists(st.text(st.characters()))))
def test_the_fast_paths_agree_with_the_definition(keys):
    assert key_groups(keys).tolist() == [key_group(key) for key in keys]


@given(st.data(), st.lists(st.sampled_from(list(CELLS)), min_size=1, max_size=3))
def test_arrow_cells_hash_as_their_python_values(data, types):
    row = st.tuples(*(st.none() | CELLS[kind] for kind in types))
    rows = data.draw(st.lists(row, min_size=1, max_size=6))
    arrays = [
        pa.array(cells, kind) for cells, kind in zip(zip(*rows, strict=True), types, strict=True)
    ]
    batch = pa.record_batch(arrays, names=list("abc"[: len(types)]))
    keys = [row if len(types) > 1 else row[0] for row in rows]
    assert row_groups(batch, batch.schema.names).tolist() == [key_group(key) for key in keys]


@pytest.mark.parametrize("make", [int, str, lambda n: n * 1024, lambda n: (n % 100, n // 100)])
def test_regular_keys_spread_evenly(make):
    loads = Counter(owner(key_groups([make(n) for n in range(12_000)]), 3).tolist())
    assert min(loads.values()) > 3_600
