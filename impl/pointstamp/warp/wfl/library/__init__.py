"""The functions of WFL. Operators such as `+` are functions too, named by their signs."""

from collections.abc import Callable
from typing import Any

from pointstamp.warp.wfl.library import (
    arithmetic,
    arrays,
    dates,
    dictionaries,
    geo,
    intervals,
    learning,
    logic,
    reductions,
    sets,
    sketches,
    text,
)
from pointstamp.warp.wfl.signatures import Function

_MODULES = (
    *(arithmetic, logic, text, dates, arrays, reductions, sets),
    *(dictionaries, sketches, intervals, geo, learning),
)


def _by_name() -> dict[str, list[Function]]:
    library: dict[str, list[Function]] = {}
    for module in _MODULES:
        for function in module.FUNCTIONS:
            library.setdefault(function.name, []).append(function)
    return library


LIBRARY = _by_name()
LIBRARY_OPERATORS: dict[str, Callable[..., Any]] = {
    name: operator
    for module in _MODULES
    for name, operator in getattr(module, "OPERATORS", {}).items()
}
