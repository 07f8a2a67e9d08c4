"""Putting a stand-in wherever a flow's code could find the real thing."""

import ctypes
import gc
import inspect
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from typing import Any

from pointstamp_checker.userland.shared_state import Variable


@contextmanager
def replaced(owner: Any, name: str, stand_in: Any) -> Iterator[None]:
    """Replace a function of a module, or a method of a class."""
    is_class = inspect.isclass(owner)
    # The classes of `datetime` refuse `setattr`, so this writes to the dictionary behind `vars`.
    members = gc.get_referents(vars(owner))[0] if is_class else vars(owner)
    earlier = members.get(name)
    is_bound = getattr(getattr(owner, name), "__self__", None) is owner
    if is_class and is_bound:
        stand_in = _ClassMethod(owner, name, stand_in)

    def write(member: Any) -> None:
        if member is None:
            del members[name]
        else:
            members[name] = member
        if is_class:
            ctypes.pythonapi.PyType_Modified(ctypes.py_object(owner))

    write(stand_in)
    try:
        yield
    finally:
        write(earlier)


class _ClassMethod:
    """Stands in for one class only. Its subclasses keep the original."""

    def __init__(self, owner: type, name: str, stand_in: Any) -> None:
        self._owner = owner
        self._stand_in = stand_in
        self._original = next(vars(base)[name] for base in owner.__mro__ if name in vars(base))

    def __get__(self, instance: object, kind: type) -> Any:
        return self._stand_in if kind is self._owner else self._original.__get__(None, kind)


@contextmanager
def aliases_replaced(variables: list[Variable], stand_ins: Mapping[Any, Any]) -> Iterator[None]:
    """For functions that were taken from their module early, as by ``from time import time``."""
    with ExitStack() as stack:
        for variable in variables:
            value = variable.read()
            if (substitute := _substituted(value, stand_ins)) is not value:
                variable.write(substitute)
                stack.callback(variable.write, value)
        yield


def _substituted(value: Any, stand_ins: Mapping[Any, Any]) -> Any:
    if type(value) is tuple and any(map(callable, value)):  # Such as a function's defaults.
        parts = tuple(_substituted(part, stand_ins) for part in value)
        return value if all(a is b for a, b in zip(parts, value, strict=True)) else parts
    is_function = type(value).__name__.endswith(("function", "method"))
    return stand_ins.get(value, value) if is_function else value
