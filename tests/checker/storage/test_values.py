import dataclasses
import datetime
import enum
import json
import threading
from decimal import Decimal
from fractions import Fraction
from typing import NamedTuple
from uuid import UUID
from zoneinfo import ZoneInfo

import numpy as np
import pytest

from pointstamp_checker.storage.values import decode, encode


class Pair(NamedTuple):
    left: int
    right: tuple


@dataclasses.dataclass(frozen=True, slots=True)
class Point:
    x: float


class Colour(enum.Enum):
    RED = 1


class Plain:
    def __init__(self, content):
        self.content = content

    def __repr__(self):
        return f"Plain({self.content!r})"


def round_trip(value):
    return decode(json.loads(json.dumps(encode(value), allow_nan=False)))


@pytest.mark.parametrize(
    "value",
    [
        [None, True, 1, 1.0, -0.0, 10**30, "\ud800 é"],
        [float("nan"), float("-inf"), 1 + 2j, b"\x00\xff", bytearray(b"a")],
        [(), (1, [2, (3,)]), {1}, frozenset([(1, 2)])],
        [{"tuple": [1]}, {(1, 2): {None: 3}}],
        [Decimal("1.10"), Fraction(1, 3), UUID(int=5)],
        [datetime.date(2024, 2, 29), datetime.time(1, 2), datetime.timedelta(-1, 2, 3)],
        [datetime.datetime(2024, 1, 1, tzinfo=z) for z in (None, datetime.UTC, ZoneInfo("UTC"))],
        [np.int32(3), np.array([[1.5], [2.5]])],
        [Pair(1, (2,)), Point(0.5), Colour.RED, Plain([Point(1)])],
    ],
)
def test_records_come_back_with_their_types(value):
    assert repr(round_trip(value)) == repr(value)


def test_what_cannot_be_stored_is_named_when_it_is_read():
    with pytest.raises(ValueError, match="held a lock"):
        round_trip([threading.Lock()])
