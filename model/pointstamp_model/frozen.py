"""Immutable, hashable stand-ins for users' values, which are neither."""

import copy
from collections.abc import Hashable
from functools import cached_property
from typing import Any

from pointstamp_model.fingerprint import fingerprint, is_arrow
from pointstamp_spec.errors import FlowError


class CopyError(FlowError):
    """A vertex's state, or a record, cannot be deep-copied, so the model cannot hold it."""


class Frozen:
    """A private deep copy of a value. Two are equal when the values have the same structure.

    >>> original = {"seen": [1]}
    >>> frozen = Frozen(original)
    >>> original["seen"].append(2)
    >>> frozen == Frozen({"seen": [1]}), frozen.thaw()
    (True, {'seen': [1]})
    """

    def __init__(self, value: Any) -> None:
        self._value = _copy(value)

    def thaw(self) -> Any:
        """A copy that the caller may change."""
        return _copy(self._value)

    @cached_property
    def fingerprint(self) -> Hashable:
        return fingerprint(self._value)

    @cached_property
    def _hash(self) -> int:
        return hash(self.fingerprint)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Frozen) and self.fingerprint == other.fingerprint

    def __hash__(self) -> int:
        return self._hash

    def __repr__(self) -> str:
        return f"Frozen({self._value!r})"


def _copy(value: Any) -> Any:
    try:
        return value if is_arrow(value) else _copy_keeping_sentinels(value)
    except Exception as error:
        what = "a batch" if isinstance(value, list) else f"the state of {type(value).__name__}"
        raise CopyError(f"{what} cannot be deep-copied ({error})") from None


def _copy_keeping_sentinels(value: Any) -> Any:
    """A bare `object()` is nothing but its identity, so a clone of it would be another value."""
    memo: dict[int, Any] = {}
    copied = copy.deepcopy(value, memo)
    # Under the memo's own id, `deepcopy` lists all the originals that it cloned.
    sentinels = {id(each): each for each in memo.get(id(memo), ()) if type(each) is object}
    return copy.deepcopy(value, sentinels) if sentinels else copied
