"""Structural fingerprints of arbitrary values.

Pickled bytes would not do: they depend on which equal objects happen to be shared.
"""

from collections.abc import Callable, Collection, Hashable, Iterator
from functools import lru_cache
from typing import Any, NamedTuple

from pointstamp_model.anatomy import (
    KNOWN_BY_IDENTITY,
    is_arrow,
    is_named_tuple,
    is_plain,
    slots_of,
)

Fingerprint = tuple[Hashable, ...]
"""A value written out flat: its type, and then itself, or how many parts it has and each part."""

Seen = dict[int, tuple[int, Any]]
"""Numbers the objects so far, by id, and holds them so that no id is used again."""

_ATOMS = frozenset([type(None), bool, int, str, bytes, object])


class _Unset:
    """Stands for the value of a slot that has none."""


class _Anatomy(NamedTuple):
    parts_of: Callable[[Any], Collection[Any]]
    is_value: bool
    """Whether to share an instance changes nothing."""


def fingerprint(value: Any) -> Fingerprint:
    """A hashable value that is equal for two values exactly when code cannot tell them apart.

    Types count, and so do the order of a dictionary or a set and the sharing of what can change.
    What cannot be looked into, like a bare `object()`, has only its identity.

    >>> fingerprint([1, {2}]) == fingerprint([1, {2}]), fingerprint(1) == fingerprint(1.0)
    (True, False)
    """
    words: list[Hashable] = []
    _write([value], words, {})
    return tuple(words)


def _write(values: Collection[Any], words: list[Hashable], seen: Seen) -> None:
    words.append(len(values))
    for value in values:
        kind: Any = type(value)
        if kind in _ATOMS or (anatomy := _anatomy_of(kind)) is None:
            words += kind, value
        elif kind is float:
            words += kind, repr(value)  # So that NaN equals itself.
        elif anatomy.parts_of is tuple:  # It can contain itself only by way of something else.
            words.append(kind)
            _write(value, words, seen)
        elif id(value) in seen:
            words += "again", seen[id(value)][0]
        else:
            seen[id(value)] = len(seen), value
            words.append(kind)
            _write(anatomy.parts_of(value), words, seen)
            if anatomy.is_value:  # It was noted only in case it contained itself.
                seen[-len(seen)] = seen.pop(id(value))


@lru_cache(maxsize=1024)
def _anatomy_of(kind: type) -> _Anatomy | None:
    if issubclass(kind, KNOWN_BY_IDENTITY):
        return None
    is_value = kind.__hash__ not in (None, object.__hash__) or is_arrow(kind)
    if kind is tuple or is_named_tuple(kind):
        return _Anatomy(tuple, is_value)
    if kind in (list, set, frozenset):
        return _Anatomy(list, is_value)
    if kind is dict:
        return _Anatomy(_keys_and_values, is_value)
    if is_arrow(kind) and hasattr(kind, "to_pylist"):
        return _Anatomy(_layout_and_rows, is_value)
    return _Anatomy(_attributes if is_plain(kind) else _recipe, is_value)


def _keys_and_values(dictionary: dict[Any, Any]) -> list[Any]:
    return [*dictionary, *dictionary.values()]


def _attributes(instance: Any) -> list[Any]:
    kind: type = type(instance)
    slots = [getattr(instance, name, _Unset) for name in slots_of(kind)]
    return slots + _keys_and_values(vars(instance)) if kind.__dictoffset__ else slots


def _layout_and_rows(data: Any) -> list[Any]:
    return [str(data.schema if hasattr(data, "schema") else data.type), data.to_pylist()]


def _recipe(value: Any) -> list[Any]:
    """Any other object is what `copy` would rebuild it from."""
    try:
        recipe = value.__reduce_ex__(4)
    except Exception:
        return [id(value)]
    if isinstance(recipe, str):
        return [recipe]
    return [list(part) if isinstance(part, Iterator) else part for part in recipe[1:]]
