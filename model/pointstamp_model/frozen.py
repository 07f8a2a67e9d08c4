"""Immutable, hashable stand-ins for users' values, which are neither."""

import gc
from collections.abc import Iterator
from types import BuiltinFunctionType, FunctionType
from typing import Any
from weakref import WeakValueDictionary

from pointstamp_model.copies import Copier, Memo
from pointstamp_model.fingerprint import Fingerprint, fingerprint
from pointstamp_model.sets import fill_in_order, has_order
from pointstamp_spec.errors import FlowError
from pointstamp_spec.time import Time

_COPIER = Copier(Time)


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
    fingerprint: Fingerprint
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
        interned = _interned.setdefault(frozen.fingerprint, frozen)
        if interned is frozen:
            frozen.tie = next(_ties(frozen.fingerprint, memo), None)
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


_interned: WeakValueDictionary[Fingerprint, Frozen] = WeakValueDictionary()


def _copy(value: Any) -> tuple[Any, Memo]:
    try:
        return _copy_keeping_sentinels(value)
    except Exception as error:
        raise CopyError(f"{_name(value)} cannot be deep-copied ({error})") from None


def _order_sets(memo: Memo) -> bool:
    """Give each copy of a set its original's order. Returns whether none could have had another."""
    are_firm = True
    for original in memo.get(id(memo), ()):
        if type(original) in (set, frozenset):
            copied, members = memo[id(original)], [memo.get(id(m), m) for m in original]
            are_firm &= all(has_order(set(order), members) for order in (members, members[::-1]))
            if type(copied) is set and not has_order(copied, members):
                fill_in_order(copied, members)
    return are_firm


def _ties(words: Fingerprint, copied: Memo) -> Iterator[str]:
    """The functions in a fingerprint that enclose, or are bound to, something that was copied."""
    for word in words:
        if type(word) is FunctionType or type(word) is BuiltinFunctionType:
            cells = getattr(word, "__closure__", None) or ()
            held = [*gc.get_referents(*cells), getattr(word, "__self__", None)]
            if any(copied.get(id(each), each) is not each for each in held):
                yield word.__qualname__


def _name(value: Any) -> str:
    return "a batch" if isinstance(value, list) else f"the state of {type(value).__name__}"


def _copy_keeping_sentinels(value: Any) -> tuple[Any, Memo]:
    """Where `copy.deepcopy` was needed and has cloned a bare `object()`, it is told not to."""
    memo: Memo = {}
    copied = _COPIER.copy(value, memo)
    sentinels = {id(each): each for each in memo.get(id(memo), ()) if type(each) is object}
    return (_COPIER.copy(value, sentinels), sentinels) if sentinels else (copied, memo)
