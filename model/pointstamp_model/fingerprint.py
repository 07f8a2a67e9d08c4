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

    Types count, and so does the order of a dictionary. Identity and the order of a set do not,
    except that a bare `object()` has only its identity.

    >>> fingerprint([1, {2}]) == fingerprint([1, {2}]), fingerprint(1) == fingerprint(1.0)
    (True, False)
    """
    return _fingerprint(value, ())


def _fingerprint(value: Any, enclosing: tuple[int, ...]) -> Hashable:
    kind: Any = type(value)
    if kind in _PLAIN or kind is object or isinstance(value, _KNOWN_BY_IDENTITY):
        return kind, value
    if kind is float:
        return kind, repr(value)  # So that NaN equals itself.
    if id(value) in enclosing:
        return "cycle", enclosing.index(id(value))
    enclosing = (*enclosing, id(value))
    if kind in (set, frozenset):
        return kind, frozenset(_fingerprint(member, enclosing) for member in value)
    return kind, tuple(_fingerprint(part, enclosing) for part in _parts(value))


def _parts(value: Any) -> list[Any]:
    if type(value) in (list, tuple):
        return list(value)
    if type(value) is dict:
        return list(value.items())
    if is_arrow(value) and hasattr(value, "to_pylist"):
        layout = value.schema if hasattr(value, "schema") else value.type
        return [str(layout), value.to_pylist()]
    # Any other object is what `copy` would rebuild it from.
    recipe = value.__reduce_ex__(4)
    if isinstance(recipe, str):
        return [recipe]
    return [list(part) if isinstance(part, Iterator) else part for part in recipe[1:]]
