"""Deep copies of workers and monitors, several times quicker than `copy.deepcopy` makes them."""

import copy
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Callable
from random import Random
from typing import Any, TypeVar

from pointstamp_checker.exhaustive.anatomy import (
    FIXTURES,
    NAMED,
    RECORDS,
    SCALARS,
    VALUES,
    is_named_tuple,
    is_plain,
    slots_of,
)
from pointstamp_model import CopyError
from pointstamp_model.fingerprint import is_arrow
from pointstamp_model.sets import fill_in_order

Value = TypeVar("Value")
Memo = dict[int, Any]
"""The copy of each object so far, by the original's id, as `copy.deepcopy` keeps it."""

_shared_kinds: set[type] = {*SCALARS, object, memoryview}
_copiers: dict[type, Callable[[Any, Memo], Any]] = {}


def fork(value: Value) -> Value:
    """A copy that shares nothing changeable with the original.

    >>> inner = [1]
    >>> first, second = fork([inner, inner])
    >>> first == inner, first is inner, first is second
    (True, False, True)
    """
    try:
        forked: Value = _copy(value, {})
    except Exception as error:
        raise CopyError(f"some state cannot be deep-copied ({error})") from None
    return forked


def _copy(value: Any, memo: Memo) -> Any:
    if id(value) in memo:
        return memo[id(value)]
    return (_copiers.get(type(value)) or _choose_copier(value))(value, memo)


def _choose_copier(value: Any) -> Callable[[Any, Memo], Any]:
    kind: type = type(value)
    if (
        kind in _shared_kinds
        or issubclass(kind, (*FIXTURES, *NAMED, *VALUES, *RECORDS))
        or is_arrow(value)
    ):
        _shared_kinds.add(kind)
        _copiers[kind] = lambda value, memo: value
    elif is_named_tuple(kind):
        _copiers[kind] = _tuple
    else:
        _copiers[kind] = _instance if is_plain(kind) else copy.deepcopy
    return _copiers[kind]


def _items(values: Any, memo: Memo) -> list[Any]:
    return [each if type(each) in _shared_kinds else _copy(each, memo) for each in values]


def _tuple(value: tuple[Any, ...], memo: Memo) -> tuple[Any, ...]:
    return tuple.__new__(type(value), _items(value, memo)) if value else value


def _sequence(value: Any, memo: Memo) -> Any:
    copied = memo[id(value)] = value.copy()
    if value:
        copied.clear()
        copied += _items(value, memo)
    return copied


def _set(value: set[Any], memo: Memo) -> set[Any]:
    copied: set[Any] = set()
    memo[id(value)] = copied
    if value:
        fill_in_order(copied, _items(value, memo))
    return copied


def _dictionary(value: dict[Any, Any], memo: Memo) -> dict[Any, Any]:
    copied = memo[id(value)] = value.copy()
    if not _shared_kinds.issuperset(map(type, value)):
        copied.clear()
        for key, item in zip(_items(value, memo), value.values(), strict=True):
            copied[key] = item
    for key, item in copied.items():
        if type(item) not in _shared_kinds:
            copied[key] = _copy(item, memo)
    return copied


def _instance(value: Any, memo: Memo) -> Any:
    copied = memo[id(value)] = object.__new__(type(value))
    for name in slots_of(value):
        if hasattr(value, name):
            object.__setattr__(copied, name, _copy(getattr(value, name), memo))
    # This comes last, since a spy shares its dictionary with the vertex in one of its slots.
    if hasattr(value, "__dict__"):
        object.__setattr__(copied, "__dict__", _copy(vars(value), memo))
    return copied


def _generator(value: Random, memo: Memo) -> Random:
    copied = memo[id(value)] = Random(0)
    copied.setstate(value.getstate())
    return copied


def _bytes(value: bytearray, memo: Memo) -> bytearray:
    copied = memo[id(value)] = value.copy()
    return copied


_copiers.update({tuple: _tuple, list: _sequence, deque: _sequence, set: _set})
_copiers.update(dict.fromkeys([dict, OrderedDict, defaultdict, Counter], _dictionary))
_copiers.update({Random: _generator, bytearray: _bytes})
