"""A total order on records, by which operators break ties whatever the order of arrival."""

import dataclasses
import datetime
import numbers
from collections.abc import Iterator, Mapping
from decimal import Decimal
from enum import Enum
from itertools import repeat
from typing import Any

_NONE, _NUMBER, _NAN, _TEXT, _BYTES, _SEQUENCE, _SET, _MAPPING, _OTHER = range(9)


def total_order(value: Any) -> tuple[Any, ...]:
    """A sort key. It agrees with ``<`` on numbers, text, dates and sequences of those.

    >>> sorted(["a", (1, None), 2.5, None, (1, 0), 1], key=total_order)
    [None, 1, 2.5, 'a', (1, None), (1, 0)]
    """
    if isinstance(value, str):
        return _TEXT, value
    if isinstance(value, (int, float, Decimal, numbers.Real)):
        return (_NUMBER, value) if value == value else (_NAN,)
    if isinstance(value, (tuple, list)):
        return _SEQUENCE, [total_order(part) for part in value]
    if value is None:
        return (_NONE,)
    if isinstance(value, bytes):
        return _BYTES, value
    if isinstance(value, set | frozenset):
        return _SET, sorted(map(total_order, value))
    if isinstance(value, Mapping):
        return _MAPPING, sorted(map(total_order, value.items()))
    return _OTHER, type(value).__qualname__, total_order(_contents(value))


def total_orders(values: list[Any]) -> Iterator[tuple[Any, ...]]:
    """`total_order` of each value.

    >>> all(list(total_orders(each)) == list(map(total_order, each)) for each in ([2], ["a"], [()]))
    True
    """
    kinds = set(map(type, values))
    if kinds in ({int}, {str}):
        return zip(repeat(_TEXT if str in kinds else _NUMBER), values)
    return map(total_order, values)


def in_total_order(values: list[Any]) -> list[Any]:
    if set(map(type, values)) in ({int}, {str}):
        return sorted(values)
    return sorted(values, key=total_order)


def _contents(value: Any) -> Any:
    if isinstance(value, datetime.datetime):
        offset = value.utcoffset() or datetime.timedelta()
        return value.replace(tzinfo=None) - datetime.datetime.min - offset, offset
    if isinstance(value, datetime.timedelta):
        return value.days, value.seconds, value.microseconds
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()
    if isinstance(value, Enum):
        return value.name
    if dataclasses.is_dataclass(value):
        return [getattr(value, field.name) for field in dataclasses.fields(value)]
    return getattr(value, "__dict__", None) or repr(value)
