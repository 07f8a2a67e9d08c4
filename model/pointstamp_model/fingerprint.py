"""Structural fingerprints of arbitrary values.

Pickled bytes would not do: they depend on which equal objects happen to be shared.
"""

from collections.abc import Hashable, Iterator
from enum import Enum
from types import BuiltinFunctionType, FunctionType, ModuleType
from typing import Any

_PLAIN = (type(None), bool, int, str, bytes)
_KNOWN_BY_IDENTITY = (type, FunctionType, BuiltinFunctionType, ModuleType, Enum)


def is_arrow(value: object) -> bool:
    return type(value).__module__ == "pyarrow.lib"


def fingerprint(value: Any) -> Hashable:
    """A hashable value that is equal for two values exactly when code cannot tell them apart.

    Types count, and so do the order of a dictionary or a set and the sharing of what can change.
    What cannot be looked into, like a bare `object()`, has only its identity.

    >>> fingerprint([1, {2}]) == fingerprint([1, {2}]), fingerprint(1) == fingerprint(1.0)
    (True, False)
    """
    return _fingerprint(value, {})


def _fingerprint(value: Any, seen: dict[int, tuple[int, Any]]) -> Hashable:
    """`seen` numbers the objects so far, by id, and holds them so that no id is used again."""
    kind: Any = type(value)
    if kind in _PLAIN or kind is object or isinstance(value, _KNOWN_BY_IDENTITY):
        return kind, value
    if kind is float:
        return kind, repr(value)  # So that NaN equals itself.
    if id(value) in seen:
        return "again", seen[id(value)][0]
    if not isinstance(value, tuple):
        seen[id(value)] = len(seen), value
    parts = tuple([_fingerprint(part, seen) for part in _parts(value)])
    is_value = kind.__hash__ not in (None, object.__hash__) or is_arrow(value)
    if is_value and id(value) in seen:
        # To share it changes nothing. It was noted only in case it contained itself.
        seen[-len(seen)] = seen.pop(id(value))
    return kind, parts


def _parts(value: Any) -> list[Any]:
    if type(value) in (list, tuple, set, frozenset):
        return list(value)
    if type(value) is dict:
        return list(value.items())
    if is_arrow(value) and hasattr(value, "to_pylist"):
        layout = value.schema if hasattr(value, "schema") else value.type
        return [str(layout), value.to_pylist()]
    # Any other object is what `copy` would rebuild it from.
    try:
        recipe = value.__reduce_ex__(4)
    except Exception:
        return [id(value)]
    if isinstance(recipe, str):
        return [recipe]
    return [list(part) if isinstance(part, Iterator) else part for part in recipe[1:]]
