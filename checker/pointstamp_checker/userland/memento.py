"""Remembering the changeable parts of a value, to see whether they change and to put them back."""

import sys
from collections import deque
from collections.abc import Iterator
from dataclasses import is_dataclass
from enum import Enum
from random import Random, SystemRandom
from types import MemberDescriptorType, SimpleNamespace
from typing import Any

import numpy as np

from pointstamp.worker.state import KeyedTable
from pointstamp_checker.userland.places import is_users

_ATOMS = (type(None), bool, int, float, str, bytes)
_MOST_ITEMS = 200_000


class TooLargeError(Exception):
    """The value has too many items to remember."""


def changeable_parts(value: Any) -> dict[int, Any]:
    """The containers, generators and users' objects that a value is made of, by identity."""
    parts: dict[int, Any] = {}
    waiting, items = [value], 0
    while waiting:
        part = waiting.pop()
        if type(part) in _ATOMS or id(part) in parts:
            continue
        items += part.size if isinstance(part, np.ndarray) else 0
        children = list(_children(part))
        if (items := items + len(children)) > _MOST_ITEMS:
            raise TooLargeError
        if _is_changeable(part):
            parts[id(part)] = part
        waiting += children
    return parts


def is_users_class(kind: type) -> bool:
    module = sys.modules.get(kind.__module__)
    file = getattr(module, "__file__", None)
    return is_users(file) if file else kind.__module__ == "__main__"


class Memento:
    """What one changeable part held, one level deep."""

    def __init__(self, part: Any) -> None:
        self.part = part
        self._contents = _contents(part)

    @property
    def has_changed(self) -> bool:
        now, then = _contents(self.part), self._contents
        if isinstance(then, dict):
            now, then = [*now, *now.values()], [*then, *then.values()]
        if isinstance(then, list):
            return len(now) != len(then) or not all(map(is_same, now, then))
        return bool(now != then)

    def restore(self) -> None:
        part, contents = self.part, self._contents
        if not self.has_changed:
            return
        if isinstance(part, dict | set):
            part.clear()
            part.update(contents)
        elif isinstance(part, list | deque | bytearray):
            part.clear()
            part.extend(contents)
        elif isinstance(part, np.ndarray):
            part[...] = np.frombuffer(contents, part.dtype).reshape(part.shape)
        elif isinstance(part, Random):
            part.setstate(contents)
        elif isinstance(part, np.random.Generator):
            part.bit_generator.state = contents.state
        else:
            for name in _attributes(part).keys() - contents.keys():
                object.__delattr__(part, name)
            for name, attribute in contents.items():
                object.__setattr__(part, name, attribute)


def is_same(left: object, right: object) -> bool:
    return left is right or (type(left) in _ATOMS and type(left) is type(right) and left == right)


def _is_changeable(part: Any) -> bool:
    if isinstance(part, np.ndarray):
        return not part.dtype.hasobject
    if isinstance(part, Random):
        return not isinstance(part, SystemRandom)
    containers = dict, list, set, deque, bytearray, np.random.Generator
    return isinstance(part, containers) or _is_plain_object(part)


def _is_plain_object(part: Any) -> bool:
    if isinstance(part, type | tuple | Enum):
        return False
    return is_dataclass(part) or isinstance(part, SimpleNamespace) or is_users_class(type(part))


def _children(part: Any) -> Iterator[Any]:
    if isinstance(part, KeyedTable):
        yield part.entries
    elif isinstance(part, dict):
        yield from part
        yield from part.values()
    elif isinstance(part, list | tuple | set | frozenset | deque):
        yield from part
    elif _is_plain_object(part):
        yield from _attributes(part).values()


def _contents(part: Any) -> Any:
    if isinstance(part, dict):
        return dict(part)
    if isinstance(part, set):
        return set(part)
    if isinstance(part, list | deque):
        return list(part)
    if isinstance(part, bytearray | np.ndarray):
        return bytes(part) if isinstance(part, bytearray) else part.tobytes()
    if isinstance(part, Random):
        return part.getstate()
    if isinstance(part, np.random.Generator):
        return _GeneratorState(part.bit_generator.state)
    return _attributes(part)


class _GeneratorState:
    def __init__(self, state: Any) -> None:
        self.state = state

    def __eq__(self, other: object) -> bool:
        # It may hold arrays, whose own comparison gives no truth value.
        return isinstance(other, _GeneratorState) and repr(self.state) == repr(other.state)


def _attributes(part: Any) -> dict[str, Any]:
    members = (item for base in type(part).__mro__ for item in vars(base).items())
    slots = [n for n, m in members if isinstance(m, MemberDescriptorType) and n != "__dict__"]
    in_slots = {name: getattr(part, name) for name in slots if hasattr(part, name)}
    return {**getattr(part, "__dict__", {}), **in_slots}
