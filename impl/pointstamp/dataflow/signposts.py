"""Directions for a user who calls a method on the wrong kind of stream."""

from collections.abc import Callable
from typing import NoReturn, TypeVar

Class = TypeVar("Class", bound=type)


def signpost(names: str, advice: str) -> Callable[[Class], Class]:
    """Add advice to the `AttributeError` for each of these names, which the class does not have."""

    def decorate(kind: Class) -> Class:
        known = getattr(kind, "_signposts", {}) | dict.fromkeys(names.split(), advice)
        # Set in this way, they stay hidden from type checkers, which still refuse those names.
        for name, value in {"_signposts": known, "__getattr__": _lacks}.items():
            setattr(kind, name, value)
        return kind

    return decorate


def _lacks(stream: object, name: str) -> NoReturn:
    signposts = getattr(type(stream), "_signposts", {})
    advice = f": {signposts[name]}" if name in signposts else ""
    raise AttributeError(f"{type(stream).__name__!r} object has no attribute {name!r}{advice}")
