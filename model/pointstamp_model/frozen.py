"""Immutable, hashable stand-ins for users' values, which are neither."""

import copy
from collections.abc import Hashable
from typing import Any
from weakref import WeakValueDictionary

from pointstamp_model.fingerprint import fingerprint, is_arrow
from pointstamp_spec.errors import FlowError


class CopyError(FlowError):
    """A vertex's state, or a record, cannot be deep-copied, so the model cannot hold it."""


class Frozen:
    """A private deep copy of a value. Values of the same structure get the same one.

    >>> original = {"seen": [1]}
    >>> frozen = Frozen(original)
    >>> original["seen"].append(2)
    >>> frozen == Frozen({"seen": [1]}), frozen.thaw()
    (True, {'seen': [1]})
    """

    __slots__ = ("__weakref__", "_value", "fingerprint")

    _value: Any
    fingerprint: Hashable

    def __new__(cls, value: Any) -> "Frozen":
        frozen = super().__new__(cls)
        frozen._value = _copy(value)
        try:
            frozen.fingerprint = fingerprint(frozen._value)
        except RecursionError:
            raise CopyError(f"{_name(value)} is nested too deeply") from None
        return _interned.setdefault(frozen.fingerprint, frozen)

    def thaw(self) -> Any:
        """A copy that the caller may change."""
        return _copy(self._value)

    def __reduce__(self) -> tuple[Any, ...]:
        return Frozen, (self._value,)

    def __repr__(self) -> str:
        return f"Frozen({self._value!r})"


_interned: WeakValueDictionary[Hashable, Frozen] = WeakValueDictionary()


def _copy(value: Any) -> Any:
    try:
        return value if is_arrow(value) else _copy_keeping_sentinels(value)
    except Exception as error:
        raise CopyError(f"{_name(value)} cannot be deep-copied ({error})") from None


def _name(value: Any) -> str:
    return "a batch" if isinstance(value, list) else f"the state of {type(value).__name__}"


def _copy_keeping_sentinels(value: Any) -> Any:
    """A bare `object()` is nothing but its identity, so a clone of it would be another value."""
    memo: dict[int, Any] = {}
    copied = copy.deepcopy(value, memo)
    # Under the memo's own id, `deepcopy` lists all the originals that it cloned.
    sentinels = {id(each): each for each in memo.get(id(memo), ()) if type(each) is object}
    return copy.deepcopy(value, sentinels) if sentinels else copied
