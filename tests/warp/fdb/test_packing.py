import struct
from datetime import date, time, timedelta
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pointstamp.warp.fdb.packing import packed, taken

# Each with the width of its codes, or None if it has none.
COLUMNS = [
    (pa.array([-(2**63), 255 - 2**63]), 1),
    (pa.array([2**63 - 256, None, 2**63 - 1]), 2),
    (pa.array([-(2**63), 2**63 - 1]), None),
    (pa.array([2**64 - 1, 2**64 - 2**32], pa.uint64()), 4),
    (pa.array([2**63 - 1, 2**63], pa.uint64()), None),
    (pa.array([0, 127, 128, 255], pa.uint8()), 1),
    (pa.array([-128, None, 127], pa.int8()), 2),
    (pa.array([10**15, None, 10**15 + 10**9], pa.timestamp("us", "Europe/Oslo")), 4),
    (pa.array([date(1969, 12, 31), date(2024, 1, 1)]), 2),
    (pa.array([time(1), time(2)], pa.time32("ms")), 4),
    (pa.array([timedelta(-1), None]), 1),
    (pa.array([-87.123456, None, -87.0]), 4),
    (pa.array([1.0] * 300 + [1.25]), 1),
    (pa.array([1.0] * 300 + [1 / 3]), None),
    (pa.array([1.5, None], pa.float32()), None),
    (pa.array([None, None], pa.int64()), None),
    (pa.array([None, None], pa.string()), None),
    (pa.nulls(2), None),
    (pa.array([True, None, False]), None),
    (pa.array([Decimal("1.50"), None]), None),
    (pa.array([f"road {n % 256}" if n % 7 else None for n in range(2000)]), None),
    (pa.array([b"\0", b"", None]), None),
    (pa.array([{"a": [1, None]}, None, {"a": None}]), None),
    (pa.array([[("k", 1)], None], pa.map_(pa.string(), pa.int8())), None),
]


def through_packing(values, rows):
    data, codes = packed(values)
    found = taken(memoryview(data), codes, values.type, np.array(rows, np.uint32))
    found.validate(full=True)
    return found, codes


@pytest.mark.parametrize(("values", "width"), COLUMNS)
def test_values_come_back_as_they_were(values, width):
    rows = [0, *range(1, len(values), 2), len(values) - 1]
    found, codes = through_packing(values, rows)
    assert found.equals(values.take(rows))
    assert (codes and codes.width) == width


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(st.floats() | st.just(-0.0) | st.decimals(-9, 9, places=3).map(float), min_size=1))
def test_no_bit_of_a_double_changes(numbers):
    found, _ = through_packing(pa.array(numbers), range(len(numbers)))
    assert found.to_numpy().tobytes() == struct.pack(f"{len(numbers)}d", *numbers)


def test_repeated_text_is_stored_once():
    data, _ = packed(pa.array(["a long name of a road", "another"] * 5000))
    assert len(data) < 11_000
