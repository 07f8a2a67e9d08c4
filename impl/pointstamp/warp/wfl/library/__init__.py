"""The functions of WFL. Operators such as `+` are functions too, named by their signs."""

from pointstamp.warp.wfl.library import (
    areas,
    arithmetic,
    arrays,
    dates,
    dictionaries,
    intervals,
    learning,
    logic,
    places,
    points,
    reductions,
    roads,
    sets,
    sketches,
    text,
)
from pointstamp.warp.wfl.signatures import Function

_MODULES = (
    *(arithmetic, logic, text, dates, arrays, reductions, sets),
    *(dictionaries, sketches, intervals, points, areas, roads, places, learning),
)


def _by_name() -> dict[str, list[Function]]:
    library: dict[str, list[Function]] = {}
    for module in _MODULES:
        for function in module.FUNCTIONS:
            library.setdefault(function.name, []).append(function)
    return library


LIBRARY = _by_name()
