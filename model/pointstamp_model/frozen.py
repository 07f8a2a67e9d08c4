"""Immutable, hashable stand-ins for users' values, which are neither."""

import copy
import gc
from collections.abc import Hashable, Iterator
from types import BuiltinFunctionType, FunctionType
from typing import Any
from weakref import WeakValueDictionary

from pointstamp_model.fingerprint import fingerprint, is_arrow
from pointstamp_model.sets import fill_in_order, has_order
from pointstamp_spec.errors import FlowError


class CopyError(FlowError):
    """A vertex's state, or a record, cannot be deep-copied, so the model cannot hold it."""


class SetOrderError(CopyError):
    """A copy of a set may have come to another order. Only this run cannot be followed."""


class Frozen:
    """A private deep copy of a value. Values of the same structure get the same one.

    >>> original = {"seen": [1]}
    >>> frozen = Frozen(original)
    >>> original["seen"].append(2)
    >>> frozen == Frozen({"seen": [1]}), frozen.thaw()
    (True, {'seen': [1]})
    """

    __slots__ = ("__weakref__", "_value", "fingerprint", "has_fragile_set", "tie")

    _value: Any
    fingerprint: Hashable
    tie: str | None
    """Names a function in the copy that still refers to a part of the original, if one does."""
    has_fragile_set: bool
    """Whether it holds a set whose order depends on how it was filled."""

    def __new__(cls, value: Any) -> "Frozen":
        frozen = super().__new__(cls)
        frozen._value, memo = _copy(value)
        frozen.has_fragile_set = not _order_sets(memo)
        try:
            frozen.fingerprint = fingerprint(frozen._value)
        except RecursionError:
            raise CopyError(f"{_name(value)} is nested too deeply") from None
        frozen.tie = next(_ties(frozen.fingerprint, memo), None)
        interned = _interned.setdefault(frozen.fingerprint, frozen)
        interned.has_fragile_set |= frozen.has_fragile_set
        return interned

    def thaw(self) -> Any:
        """A copy that the caller may change."""
        value, memo = _copy(self._value)
        _order_sets(memo)
        return value

    def __reduce__(self) -> tuple[Any, ...]:
        return Frozen, (self._value,)

    def __repr__(self) -> str:
        return f"Frozen({self._value!r})"


_interned: WeakValueDictionary[Hashable, Frozen] = WeakValueDictionary()


Memo = dict[int, Any]
"""The copy of each object, by the original's id. Under its own id, it lists the originals."""


def _copy(value: Any) -> tuple[Any, Memo]:
    try:
        return (value, {}) if is_arrow(value) else _copy_keeping_sentinels(value)
    except Exception as error:
        raise CopyError(f"{_name(value)} cannot be deep-copied ({error})") from None


def _order_sets(memo: Memo) -> bool:
    """Give each copy of a set its original's order. Returns whether none could have had another."""
    are_firm = True
    for original in memo.get(id(memo), ()):
        if type(original) in (set, frozenset):
            copied, members = memo[id(original)], [memo.get(id(m), m) for m in original]
            backwards = members[::-1]
            are_firm &= has_order(copied, members) and has_order(set(backwards), members)
            if type(copied) is set and not has_order(copied, members):
                fill_in_order(copied, members)
    return are_firm


def _ties(part: Any, copied: Memo) -> Iterator[str]:
    """The functions in a fingerprint that enclose, or are bound to, something that was copied."""
    if type(part) is tuple:
        for inner in part:
            yield from _ties(inner, copied)
    elif isinstance(part, FunctionType | BuiltinFunctionType):
        cells = getattr(part, "__closure__", None) or ()
        held = [*gc.get_referents(*cells), getattr(part, "__self__", None)]
        if any(copied.get(id(each), each) is not each for each in held):
            yield part.__qualname__


def _name(value: Any) -> str:
    return "a batch" if isinstance(value, list) else f"the state of {type(value).__name__}"


def _copy_keeping_sentinels(value: Any) -> tuple[Any, Memo]:
    """A bare `object()` is nothing but its identity, so a clone of it would be another value."""
    memo: Memo = {}
    copied = copy.deepcopy(value, memo)
    sentinels = {id(each): each for each in memo.get(id(memo), ()) if type(each) is object}
    return (copy.deepcopy(value, sentinels), sentinels) if sentinels else (copied, memo)
