import pickle
from collections import OrderedDict
from decimal import Decimal

import numpy as np
import pytest

from pointstamp_checker.snapshots import difference, snapshot


class Box:
    def __init__(self, content):
        self.content = content


def are_alike(left, right):
    return difference([snapshot(left)], [snapshot(right)]) == ((), ())


@pytest.mark.parametrize(
    ("left", "right"),
    [
        ({"a": 1, "b": 2}, OrderedDict(b=2, a=1)),
        (float("nan"), float("nan")),
        (Decimal("nan"), Decimal("nan")),
        (("k", {"mean": [0.1 + 0.2]}), ("k", {"mean": [0.3]})),
        (Box({0.1 + 0.2}), Box({0.3})),
        (np.array([1, 2]), np.array([1, 2])),
        (np.int64(3), 3),
    ],
)
def test_equal_contents_are_alike(left, right):
    assert are_alike(left, right)


@pytest.mark.parametrize(
    ("left", "right"),
    [
        ((1, 2), [1, 2]),
        ([1, 2], [2, 1]),
        (1.0, 1.0001),
        (10**18, 10**18 + 1),
        (Box(1), Box(2)),
        ({"a": 0.5}, {"b": 0.5}),
        (float("nan"), 0.0),
    ],
)
def test_other_contents_are_not(left, right):
    assert not are_alike(left, right)


def test_a_snapshot_outlives_changes_and_cycles():
    record = [1]
    record.append(record)
    taken = snapshot(record)
    assert taken == snapshot(pickle.loads(pickle.dumps(record)))
    record[0] = 2
    assert taken != snapshot(record)


def test_each_close_float_is_matched_once():
    assert difference([0.3, 0.3], [0.1 + 0.2]) == ((0.3,), ())
