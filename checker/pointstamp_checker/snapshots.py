"""Snapshots of users' records, which can be counted and compared whatever happens to the records.

Snapshots are equal when the records have equal contents. So the order of a dictionary does not
count, and an object needs no `__eq__`.
"""

import datetime
import math
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from decimal import Decimal
from enum import Enum
from fractions import Fraction
from types import BuiltinFunctionType, FunctionType
from typing import Any

import numpy as np

from pointstamp.batches import as_rows
from pointstamp.eventtime.partitions import Peaks
from pointstamp.eventtime.reports import Report
from pointstamp.io.marks import Mark, Placed, Watermark
from pointstamp_checker.event_time.rows import event_rows, has_events
from pointstamp_checker.typesetting.values import brief, cut, in_full
from pointstamp_spec.vertex import Batch

Records = tuple[Hashable, ...]

RELATIVE_TOLERANCE = 1e-9
ABSOLUTE_TOLERANCE = 1e-12

_PLAIN = frozenset([type(None), bool, int, str, bytes])
_VALUES = (Decimal, Fraction, complex, datetime.date, datetime.time, datetime.timedelta)
_CONTAINERS = (tuple, list, dict)
"""To ask whether these are a `Fraction` would take as long as all the rest."""
_MOST_SHOWN = 6
_LONGEST_SHOWN = 80


@dataclass(frozen=True)
class Composite:
    """Stands for a list, a set, a dictionary or an object."""

    kind: str
    parts: tuple[Hashable, ...] | frozenset[Hashable] = ()

    def __repr__(self) -> str:
        if self.kind == "dict":
            pairs: Iterable[Any] = self.parts
            items = (f"{in_full(key)}: {in_full(value)}" for key, value in pairs)
            return "{" + ", ".join(sorted(items)) + "}"
        if self.kind == "set":
            return "{" + ", ".join(sorted(map(in_full, self.parts))) + "}"
        inside = ", ".join(map(in_full, self.parts))
        if self.kind == "list":
            return f"[{inside}]"
        return f"{self.kind}({inside})" if inside else self.kind


def records_of(batch: Batch) -> Records:
    records = [each if type(each) in _PLAIN else snapshot(each) for each in as_rows(batch)]
    return event_rows(batch, records) if has_events(batch) else tuple(records)


def snapshot(value: Any, enclosing: tuple[int, ...] = ()) -> Hashable:
    """
    >>> snapshot({"b": [1], "a": {2}})
    {'a': {2}, 'b': [1]}
    """
    if type(value) in _PLAIN:
        return value  # type: ignore[no-any-return]
    if type(value) is tuple and _PLAIN.issuperset(map(type, value)):
        return value
    if isinstance(value, (float, np.floating)):
        return Composite("nan") if math.isnan(value) else float(value)
    if type(value) not in _CONTAINERS and isinstance(value, _VALUES):
        return value if value == value else Composite("nan")
    if type(value) is Report or type(value) is Watermark:
        return value
    if type(value) in (Peaks, Placed):  # They keep their types, to be told in words.
        kept: Hashable = value._make(snapshot(part) for part in value)
        return kept
    if isinstance(value, Mark):
        return Composite(repr(value))
    if id(value) in enclosing:
        return Composite("...")
    enclosing = (*enclosing, id(value))
    if isinstance(value, tuple):
        return tuple([snapshot(part, enclosing) for part in value])
    if isinstance(value, list):
        return Composite("list", tuple(snapshot(part, enclosing) for part in value))
    if isinstance(value, (set, frozenset)):
        return Composite("set", frozenset(snapshot(part, enclosing) for part in value))
    if isinstance(value, Mapping):
        return Composite("dict", frozenset(snapshot(item, enclosing) for item in value.items()))
    if isinstance(value, np.ndarray | np.generic):
        return snapshot(value.tolist(), enclosing)
    if isinstance(value, Enum):
        return Composite(f"{type(value).__name__}.{value.name}")
    if isinstance(value, type | FunctionType | BuiltinFunctionType):
        return Composite(value.__qualname__)
    return Composite(type(value).__name__, tuple(snapshot(p, enclosing) for p in _contents(value)))


def _contents(value: Any) -> list[Any]:
    """What `copy` would rebuild an object from."""
    try:
        recipe = value.__reduce_ex__(4)
    except Exception:
        return []
    if isinstance(recipe, str):
        return [recipe]
    _, arguments, *rest = recipe
    rest = [list(part) if isinstance(part, Iterator) else part for part in rest if part is not None]
    return [argument for argument in arguments if argument is not type(value)] + rest


def multiset(values: Iterable[Hashable]) -> Hashable:
    return frozenset(Counter(values).items())


def difference(left: Iterable[Hashable], right: Iterable[Hashable]) -> tuple[Records, Records]:
    """What only the left multiset has, and what only the right has. Close floats are equal.

    >>> difference([0.1 + 0.2, "a", "a"], ["b", "a", 0.3])
    (('a',), ('b',))
    """
    lefts, rights = Counter(left), Counter(right)
    only_left, only_right = [], list((rights - lefts).elements())
    for record in (lefts - rights).elements():
        candidates = enumerate(only_right if _has_float(record) else ())
        match = next((index for index, other in candidates if _close(record, other)), None)
        if match is None:
            only_left.append(record)
        else:
            del only_right[match]
    return tuple(only_left), tuple(only_right)


def _has_float(value: Hashable) -> bool:
    if isinstance(value, Composite):
        return any(map(_has_float, value.parts))
    return any(map(_has_float, value)) if isinstance(value, tuple) else isinstance(value, float)


def _close(left: Hashable, right: Hashable) -> bool:
    if isinstance(left, float) and isinstance(right, float | int):
        return math.isclose(left, right, rel_tol=RELATIVE_TOLERANCE, abs_tol=ABSOLUTE_TOLERANCE)
    if isinstance(left, tuple) and isinstance(right, tuple):
        return len(left) == len(right) and all(map(_close, left, right))
    if isinstance(left, Composite) and isinstance(right, Composite) and left.kind == right.kind:
        if isinstance(left.parts, frozenset):
            return not any(difference(left.parts, right.parts))
        return _close(left.parts, right.parts)
    return left == right


def show(records: Iterable[Hashable]) -> str:
    """A few of the records, for a message."""
    records = list(records)
    texts = [cut(brief(record), _LONGEST_SHOWN) for record in records[:_MOST_SHOWN]]
    if len(records) > _MOST_SHOWN:
        texts.append(f"and {len(records) - _MOST_SHOWN} more")
    return f"[{', '.join(texts)}]"
