"""Comparing a column with a condition's values, exactly, though they may not be of its type."""

import math
import operator
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from fractions import Fraction
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pointstamp import InputError
from pointstamp.support.arrays import Mask, flags
from pointstamp.warp.fdb.conditions import Between, OneOf

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_PER_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}
_PLAIN_TYPES = (pa.int64(), pa.int32(), pa.float64())
_OPERATORS = {
    "greater": operator.gt,
    "greater_equal": operator.ge,
    "less": operator.lt,
    "less_equal": operator.le,
}


class _Limit(NamedTuple):
    comparison: str
    key: Any


def comparable(values: pa.Array) -> pa.Array:
    """Times become counts of their unit, and floats become doubles with one zero."""
    kind = values.type
    if pa.types.is_timestamp(kind) or pa.types.is_date(kind):
        return values.view(pa.int64() if kind.bit_width == 64 else pa.int32())
    if pa.types.is_floating(kind):
        return pc.add(values.cast(pa.float64()), 0.0)
    return values


def wanted_values(condition: OneOf, kind: pa.DataType) -> pa.Array:
    """Those that a column of this type can hold, sorted, and as `comparable` gives them."""
    if kind not in condition.converted:
        condition.converted[kind] = _wanted_values(condition, kind)
    return condition.converted[kind]


def are_above_low(keys: pa.Array, condition: Between, kind: pa.DataType) -> Mask:
    return _are_within(keys, _limits_of(condition, kind)[0])


def are_below_high(keys: pa.Array, condition: Between, kind: pa.DataType) -> Mask:
    return _are_within(keys, _limits_of(condition, kind)[1])


def are_present(keys: pa.Array) -> pa.Array:
    return pc.invert(pc.is_null(keys, nan_is_null=True))


def _wanted_values(condition: OneOf, kind: pa.DataType) -> pa.Array:
    keys = _key_type(kind)
    values = [_key(condition.field, each, kind) for each in condition.values if each is not None]
    values = [each for each in values if each == each]
    if pa.types.is_integer(keys):
        least, most = _range_of(keys)
        values = [int(each) for each in values if least <= each <= most and each == int(each)]
    elif pa.types.is_decimal(keys):
        step, limit = Fraction(10) ** -keys.scale, 10 ** (keys.precision - keys.scale)
        values = [each for each in values if abs(each) < limit and Fraction(each) % step == 0]
    return pa.array(sorted(set(values)), keys)


def _are_within(keys: pa.Array, limit: _Limit | bool) -> Mask:
    if limit is False:
        return np.zeros(len(keys), bool)
    # Each shard's index is asked, and on so few keys NumPy's calls cost far less than Arrow's.
    if not keys.null_count and keys.type in _PLAIN_TYPES:
        numbers = keys.to_numpy()
        if limit is True:
            return np.asarray(~np.isnan(numbers))
        return np.asarray(_OPERATORS[limit.comparison](numbers, limit.key))
    if limit is True:
        return flags(are_present(keys))
    key = pa.scalar(limit.key, keys.type) if pa.types.is_integer(keys.type) else limit.key
    return flags(getattr(pc, limit.comparison)(keys, key))


def _limits_of(condition: Between, kind: pa.DataType) -> list[_Limit | bool]:
    limits: list[_Limit | bool] | None = condition.converted.get(kind)
    if limits is None:
        limits = condition.converted[kind] = [
            _limit(condition.field, condition.low, condition.includes_low, True, kind),
            _limit(condition.field, condition.high, condition.includes_high, False, kind),
        ]
    return limits


def _limit(field: str, end: Any, includes: bool, is_low: bool, kind: pa.DataType) -> _Limit | bool:
    """True if every value is within this end of a range, and False if none is."""
    if end is None or pa.types.is_null(kind):
        return True
    key, keys = _key(field, end, kind), _key_type(kind)
    if key != key:
        return False
    if pa.types.is_integer(keys):
        least, most = _range_of(keys)
        if not least <= key <= most:
            return bool(key < least) == is_low
        whole = math.ceil(key) if is_low else math.floor(key)
        key, includes = whole, includes or whole != key
    elif pa.types.is_decimal(keys) and not key.is_finite():
        return bool(key < 0) == is_low
    return _Limit(("greater" if is_low else "less") + ("_equal" if includes else ""), key)


def _key_type(kind: pa.DataType) -> pa.DataType:
    return comparable(pa.nulls(0, kind)).type


def _range_of(kind: pa.DataType) -> tuple[int, int]:
    half = 2 ** (kind.bit_width - 1)
    return (-half, half - 1) if pa.types.is_signed_integer(kind) else (0, 2 * half - 1)


def _key(field: str, value: Any, kind: pa.DataType) -> Any:
    types = pa.types
    is_number = isinstance(value, Real | Decimal) and not isinstance(value, bool)
    try:
        if types.is_null(kind):
            return math.nan
        if types.is_timestamp(kind):
            return _seconds(value) * _PER_SECOND[kind.unit]
        if types.is_date(kind):
            return _seconds(value) * (Fraction(1, 86_400) if kind == pa.date32() else 1000)
        if is_number and types.is_integer(kind):
            return value
        if is_number and types.is_floating(kind):
            return float(value) + 0.0
        if is_number and types.is_decimal(kind):
            return Decimal(str(value))
        if pa.scalar(value, kind).as_py() == value and not is_number:
            return value
    except (ValueError, TypeError, OverflowError, pa.ArrowException):
        pass
    raise InputError(f"{field!r} holds {kind}, which cannot be compared with {value!r}")


def _seconds(value: Any) -> Fraction:
    """Since 1970. A time without a zone is in UTC."""
    if isinstance(value, str):
        value = datetime.fromisoformat(value)
    if not isinstance(value, date):
        raise TypeError(value)
    moment = value if isinstance(value, datetime) else datetime.combine(value, time())
    since = moment.replace(tzinfo=moment.tzinfo or UTC) - _EPOCH
    return Fraction(since // timedelta(microseconds=1), 10**6)
