"""What objects are made of, as far as copies and fingerprints need to know."""

import copyreg
from enum import Enum
from functools import lru_cache
from types import BuiltinFunctionType, FunctionType, ModuleType

KNOWN_BY_IDENTITY = (type, FunctionType, BuiltinFunctionType, ModuleType, Enum)

_COPY_HOOKS = ("__new__", "__reduce__", "__reduce_ex__", "__getstate__")
_MADE_IN_C_ONLY = 1 << 7
"""The flag of a type like a lock's, of which `object.__new__` cannot make an instance."""


def is_arrow(kind: type) -> bool:
    """Whether it is one of Arrow's data and types, which never change, unlike its streams."""
    return kind.__module__ == "pyarrow.lib" and not hasattr(kind, "close")


def is_plain(kind: type) -> bool:
    """Whether an instance is its attributes, and nothing else."""
    if kind is object or kind.__flags__ & _MADE_IN_C_ONLY or kind in copyreg.dispatch_table:
        return False
    if hasattr(kind, "__deepcopy__") or hasattr(kind, "__setstate__"):
        return False
    return all(getattr(kind, hook) is getattr(object, hook) for hook in _COPY_HOOKS)


def is_named_tuple(kind: type) -> bool:
    return issubclass(kind, tuple) and hasattr(kind, "_fields") and not kind.__dictoffset__


@lru_cache(maxsize=1024)
def slots_of(kind: type) -> list[str]:
    names: list[str] = copyreg._slotnames(kind)  # type: ignore[attr-defined]
    return names
