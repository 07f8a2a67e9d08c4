"""Deep copies, several times quicker than `copy.deepcopy` makes them. It does the unusual ones."""

import copy
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Callable, Iterable
from operator import is_
from random import Random
from typing import Any

from pointstamp_model.anatomy import (
    KNOWN_BY_IDENTITY,
    is_arrow,
    is_named_tuple,
    is_plain,
    slots_of,
)
from pointstamp_model.sets import fill_in_order

Memo = dict[int, Any]
"""The copy of each object so far, by the original's id, as `copy.deepcopy` keeps it.

Under its own id it lists the original of each set, and of all that `copy.deepcopy` has copied.
"""

Way = Callable[[Any, Memo], Any]

SCALARS = frozenset([type(None), bool, int, float, complex, str, bytes])


class Copier:
    """Makes copies that share nothing changeable with their originals.

    >>> inner = [1]
    >>> first, second = Copier().copy([inner, inner], {})
    >>> first == inner, first is inner, first is second
    (True, False, True)
    """

    def __init__(self, *unchanging: type) -> None:
        """Instances of the `unchanging` classes are shared, whatever they hold."""
        self._unchanging = (*KNOWN_BY_IDENTITY, *unchanging)
        # A bare `object()` is nothing but its identity, so a clone of it would be another value.
        self._shared: set[type] = {*SCALARS, object}
        self._ways: dict[type, Way] = {
            **dict.fromkeys(self._shared, _itself),
            **dict.fromkeys([list, deque], self._sequence),
            **dict.fromkeys([dict, OrderedDict, defaultdict, Counter], self._dictionary),
            tuple: self._tuple,
            set: self._set,
            bytearray: _bytes,
            Random: _generator,
        }

    def copy(self, value: Any, memo: Memo) -> Any:
        if id(value) in memo:
            return memo[id(value)]
        return (self._ways.get(type(value)) or self._choose_way(type(value)))(value, memo)

    def _choose_way(self, kind: type) -> Way:
        if issubclass(kind, self._unchanging) or is_arrow(kind):
            self._shared.add(kind)
            self._ways[kind] = _itself
        elif is_named_tuple(kind) and not hasattr(kind, "__deepcopy__"):
            self._ways[kind] = self._tuple
        else:
            self._ways[kind] = self._instance if is_plain(kind) else copy.deepcopy
        return self._ways[kind]

    def _items(self, values: Iterable[Any], memo: Memo) -> list[Any]:
        items = list(values)
        for index, item in enumerate(items):
            if type(item) not in self._shared:
                items[index] = self.copy(item, memo)
        return items

    def _tuple(self, value: tuple[Any, ...], memo: Memo) -> Any:
        if self._shared.issuperset(map(type, value)):
            return value
        items = self._items(value, memo)
        if all(map(is_, items, value)):
            return value
        # If it is inside itself, it has been copied by now.
        return memo.setdefault(id(value), tuple.__new__(type(value), items))

    def _sequence(self, value: Any, memo: Memo) -> Any:
        copied = memo[id(value)] = value.copy()
        if value:
            copied.clear()
            copied += self._items(value, memo)
        return copied

    def _set(self, value: set[Any], memo: Memo) -> set[Any]:
        copied: set[Any] = set()
        memo[id(value)] = copied
        if value:
            fill_in_order(copied, self._items(value, memo))
            memo.setdefault(id(memo), []).append(value)
        return copied

    def _dictionary(self, value: Any, memo: Memo) -> Any:
        copied = memo[id(value)] = value.copy()
        if type(value) is defaultdict:
            copied.default_factory = self.copy(value.default_factory, memo)
        if not self._shared.issuperset(map(type, value)):
            copied.clear()
            for key, item in zip(self._items(value, memo), value.values(), strict=True):
                copied[key] = item
        for key, item in copied.items():
            if type(item) not in self._shared:
                copied[key] = self.copy(item, memo)
        return copied

    def _instance(self, value: Any, memo: Memo) -> Any:
        kind: type = type(value)
        copied: Any = object.__new__(kind)
        memo[id(value)] = copied
        for name in slots_of(kind):
            if hasattr(value, name):
                object.__setattr__(copied, name, self.copy(getattr(value, name), memo))
        # This comes last, since an object may share its dictionary with one in its slots.
        if kind.__dictoffset__:
            object.__setattr__(copied, "__dict__", self.copy(vars(value), memo))
        return copied


def _itself(value: Any, memo: Memo) -> Any:
    return value


def _bytes(value: bytearray, memo: Memo) -> bytearray:
    copied = memo[id(value)] = value.copy()
    return copied


def _generator(value: Random, memo: Memo) -> Random:
    copied = memo[id(value)] = Random(0)
    copied.setstate(value.getstate())
    return copied
