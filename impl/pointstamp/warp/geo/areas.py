"""Areas: an exact shape, and the tree that approximates it for the indices."""

import math
from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise

import numpy as np
import shapely
from numpy.typing import ArrayLike, NDArray
from shapely.geometry.base import BaseGeometry

from pointstamp import InputError
from pointstamp.warp.geo.antimeridian import folded, on_the_map
from pointstamp.warp.geo.area_tree import AreaTree
from pointstamp.warp.geo.earth import check_places, measure, surface, travel
from pointstamp.warp.geo.mercator import Floats

MAX_RADIUS = 5_000_000
"""In metres. Such a circle holds at most one pole."""

_CIRCLE_SIDES = 256
_STRIP_END_SIDES = 32
_LONGEST_STRIP_STEP = 20_000

Place = tuple[float, float]
"""Latitude, then longitude."""


class Area:
    """A set of places, with its boundary. `shape` has longitude as x, and straight edges."""

    def __init__(self, shape: BaseGeometry) -> None:
        self.shape = shape

    @cached_property
    def tree(self) -> AreaTree:
        return AreaTree.of(self.shape)

    @cached_property
    def _is_box(self) -> bool:
        return not self.shape.is_empty and bool(self.shape.equals(self.shape.envelope))

    @property
    def square_metres(self) -> float:
        polygons = [each for each in shapely.get_parts(self.shape) if each.area]
        return sum(surface(each) for each in polygons)

    def covers(self, lat: ArrayLike, lon: ArrayLike) -> NDArray[np.bool_]:
        """For each place, whether it is in the area. One with NaN is not."""
        y, x = np.atleast_1d(np.asarray(lat, np.float64), np.asarray(lon, np.float64))
        west, south, east, north = self.shape.bounds
        found: NDArray[np.bool_] = (x >= west) & (x <= east) & (y >= south) & (y <= north)
        if not self._is_box:
            shapely.prepare(self.shape)
            found[found] = shapely.intersects_xy(self.shape, x[found], y[found])
        return found

    def __or__(self, other: "Area") -> "Area":
        return _combined(self.shape | other.shape, self.tree | other.tree)

    def __and__(self, other: "Area") -> "Area":
        return _combined(self.shape & other.shape, self.tree & other.tree)

    def __sub__(self, other: "Area") -> "Area":
        return _combined(self.shape - other.shape, self.tree - other.tree)


def rect(south: float, west: float, north: float, east: float) -> Area:
    """If `west` is greater than `east`, the rectangle crosses the antimeridian."""
    _checked([(south, west), (north, east)])
    if south > north:
        raise InputError(f"rect takes south, west, north, east; but {south} is north of {north}")
    spans = [(west, east)] if west <= east else [(west, 180), (-180, east)]
    corners = [shapely.multipoints([(left, south), (right, north)]) for left, right in spans]
    return around([shapely.make_valid(each.envelope) for each in corners])


def circle(lat: float, lon: float, radius: float) -> Area:
    """The places within so many metres, as a polygon of 256 sides."""
    _checked([(lat, lon)])
    _check_length("a circle's radius", radius)
    return around([_disc(lat, lon, radius, _CIRCLE_SIDES)])


def polygon(shell: Sequence[Place], holes: Sequence[Sequence[Place]] = ()) -> Area:
    """Each edge goes the shorter way round. A ring that crosses itself gives all its lobes."""
    rings = [_checked(ring) for ring in (shell, *holes)]
    if any(len(ring) < 3 for ring in rings):
        raise InputError("a polygon needs at least 3 corners")
    shape, *cuts = (on_the_map(*ring.T) for ring in rings)
    return around([shape - shapely.union_all(cuts) if cuts else shape])


def strip(path: Sequence[Place], width: float) -> Area:
    """The places within half of `width` metres of a path, which follows the shortest lines."""
    places = _checked(path).tolist()
    if not places:
        raise InputError("a strip needs a path of at least one place")
    _check_length("a strip's width", width)
    parts = [_disc(lat, lon, width / 2, _STRIP_END_SIDES) for lat, lon in places]
    parts += [_band(*leg, width / 2) for leg in pairwise(places)]
    return around(parts)


def _combined(shape: BaseGeometry, tree: AreaTree) -> Area:
    area = Area(shape)
    area.tree = tree
    return area


def around(parts: Sequence[BaseGeometry]) -> Area:
    return Area(folded(shapely.union_all(parts)))


def _disc(lat: float, lon: float, radius: float, sides: int) -> BaseGeometry:
    bearings = np.linspace(0, 360, sides, endpoint=False)
    lats, lons, _ = travel(lat, lon, bearings, radius)
    return on_the_map(lats, lons)


def _band(start: Place, end: Place, reach: float) -> BaseGeometry:
    length, bearing = measure(*start, *end)
    along = np.linspace(0, length, math.ceil(length / _LONGEST_STRIP_STEP) + 2)
    lats, lons, back = travel(*start, bearing, along)
    left, right = (travel(lats, lons, back + turn, reach) for turn in (90, -90))
    return on_the_map(np.append(left[0], right[0][::-1]), np.append(left[1], right[1][::-1]))


def _checked(places: Sequence[Place]) -> Floats:
    array = np.asarray(places, np.float64).reshape(-1, 2)
    check_places(*array.T)
    return array


def _check_length(what: str, metres: float) -> None:
    if not 0 < metres <= MAX_RADIUS:
        raise InputError(f"{what} must be above 0 and at most {MAX_RADIUS:,} m, not {metres:g}")
