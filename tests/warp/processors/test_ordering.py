import math
import random

import pyarrow as pa
import pytest

from pointstamp.warp.processors.ordering import contenders, order


@pytest.mark.parametrize(
    ("ascending", "descending"),
    [
        ([-math.inf, 1.0, math.nan, None], [1.0, -math.inf, math.nan, None]),
        ([[], [1], [1, 0], [2], None], [[2], [1, 0], [1], [], None]),
        ([{"a": 1}, {"a": 2}, {"a": None}, None], [{"a": 2}, {"a": 1}, {"a": None}, None]),
    ],
)
def test_what_is_missing_comes_last_in_both_directions(ascending, descending):
    key = pa.array(ascending[::-1])
    assert repr(key.take(order(key)).to_pylist()) == repr(ascending)
    assert repr(key.take(order(key, is_descending=True)).to_pylist()) == repr(descending)


@pytest.mark.parametrize("values", [[1.0, 2.0, 3.0, math.nan, None], ["a", "b", None], [4, 5, 6]])
@pytest.mark.parametrize("is_descending", [False, True])
def test_the_first_rows_are_among_the_contenders(values, is_descending):
    key = pa.array(random.Random(2).choices(values, k=30))
    ranked = order(key, [pa.array(range(30, 0, -1))], is_descending).tolist()
    for count in range(32):
        assert set(ranked[:count]) <= set(contenders(key, count, is_descending).tolist())
    assert len(contenders(key, 1, is_descending)) < 30
