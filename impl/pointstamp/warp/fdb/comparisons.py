"""Comparing a column with a condition's values, exactly, though they may not be of its type."""

import math
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from fractions import Fraction
from numbers import Real
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from pointstamp import InputError
from pointstamp.warp.fdb.conditions import Between, OneOf

Mask = NDArray[np.bool_]

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_PER_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}


def mask_of(flags: pa.Array) -> Mask:
    filled = flags.fill_null(False) if flags.null_count else flags
    return np.asarray(filled.to_numpy(zero_copy_only=False))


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
    keys = _key_type(kind)
    values = [_key(condition.field, each, kind) for each in condition.values if each is not None]
    values = [each for each in values if each == each]
    if pa.types.is_integer(keys):
        least, most = _limits(keys)
        values = [int(each) for each in values if least <= each <= most and each == int(each)]
    elif pa.types.is_decimal(keys):
        step, limit = Fraction(10) ** -keys.scale, 10 ** (keys.precision - keys.scale)
        values = [each for each in values if abs(each) < limit and Fraction(each) % step == 0]
    return pa.array(sorted(set(values)), keys)


def are_above_low(keys: pa.Array, condition: Between, kind: pa.DataType) -> Mask:
    return _are_within(keys, condition.field, condition.low, condition.includes_low, True, kind)


def are_below_high(keys: pa.Array, condition: Between, kind: pa.DataType) -> Mask:
    return _are_within(keys, condition.field, condition.high, condition.includes_high, False, kind)


def are_present(keys: pa.Array) -> pa.Array:
    return pc.invert(pc.is_null(keys, nan_is_null=True))


def _are_within(
    keys: pa.Array, field: str, end: Any, includes: bool, is_low: bool, kind: pa.DataType
) -> Mask:
    if end is None or pa.types.is_null(kind):
        return mask_of(are_present(keys))
    bound = _key(field, end, kind)
    if bound != bound:
        return np.zeros(len(keys), bool)
    if pa.types.is_integer(keys.type):
        least, most = _limits(keys.type)
        if not least <= bound <= most:
            return mask_of(keys.is_valid()) & bool((bound < least) == is_low)
        whole = math.ceil(bound) if is_low else math.floor(bound)
        bound, includes = pa.scalar(whole, keys.type), includes or whole != bound
    elif pa.types.is_decimal(keys.type) and not bound.is_finite():
        return mask_of(keys.is_valid()) & bool((bound < 0) == is_low)
    name = ("greater" if is_low else "less") + ("_equal" if includes else "")
    return mask_of(getattr(pc, name)(keys, bound))


def _key_type(kind: pa.DataType) -> pa.DataType:
    return comparable(pa.nulls(0, kind)).type


def _limits(kind: pa.DataType) -> tuple[int, int]:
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
