"""Areas, and geometries as a data set stores them, which is in WKB."""

import math
import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import shapely

from pointstamp import InputError
from pointstamp.support.arrays import lists_of
from pointstamp.warp.fdb.geometries import from_wkb, mended
from pointstamp.warp.geo import areas
from pointstamp.warp.geo.areas import Area, Place
from pointstamp.warp.wfl.columns import Column, column_of
from pointstamp.warp.wfl.library.points import PATH, POINT, POINT_TYPE, coordinates, points_at
from pointstamp.warp.wfl.rowwise import row_by_row
from pointstamp.warp.wfl.signatures import BYTES, FLOAT, Function, Kind, exactly, fixed, list_of
from pointstamp.warp.wfl.types import AREA

_AN_AREA = exactly(AREA)
_LINE_STRING = 1
_LONGEST_EDGE = 180
"""In degrees. A longer edge of a stored geometry would go the other way round the Earth."""


def paths_of(geometries: pa.Array) -> pa.Array:
    shapes = from_wkb(geometries)
    is_absent = shapely.is_missing(shapes)
    for shape in shapes[(shapely.get_type_id(shapes) != _LINE_STRING) & ~is_absent][:1]:
        raise InputError(f"a path is made of a LineString, not of a {shape.geom_type}")
    lons, lats = shapely.get_coordinates(shapes).T
    sizes = shapely.get_num_coordinates(shapes).astype(np.int64)
    return lists_of(points_at(lats, lons), sizes, pa.array(is_absent))


def _places(path: Sequence[dict[str, Any] | None]) -> list[Place]:
    """Missing points, and those with NaN, are passed over."""
    pairs = [each.values() for each in path if each and None not in each.values()]
    return [(lat, lon) for lat, lon in pairs if not (math.isnan(lat) or math.isnan(lon))]


def _circle(centre: dict[str, Any], radius: float) -> Area | None:
    return next((areas.circle(*place, radius) for place in _places([centre])), None)


def _circle_at(lat: float, lon: float, radius: float) -> Area | None:
    return _circle({"lat": lat, "lon": lon}, radius)


def _polygon(shell: list[Any], holes: list[Any] | None = None) -> Area:
    return areas.polygon(_places(shell), [_places(hole) for hole in holes or [] if hole])


def _strip(path: list[Any], width: float) -> Area | None:
    return areas.strip(_places(path), width) if _places(path) else None


def _geometry(area: Area) -> bytes:
    west, _, east, _ = area.shape.bounds
    if not east - west > _LONGEST_EDGE:
        return bytes(area.shape.wkb)
    return bytes(shapely.segmentize(area.shape, _LONGEST_EDGE / 2).wkb)


def _stored(geometries: pa.Array) -> Column:
    shapes = mended(from_wkb(geometries))
    return column_of([None if each is None else areas.around([each]) for each in shapes], AREA)


def _is_in(points: pa.StructArray, area: Area) -> pa.Array:
    lats, lons = coordinates(points)
    return pa.array(area.covers(lats, lons), mask=np.isnan(lats + lons))


def _is_in_own(point: dict[str, Any], area: Area) -> bool | None:
    return next((bool(area.covers(*place)[0]) for place in _places([point])), None)


def _meets(geometries: pa.Array, area: Area) -> pa.Array:
    shapes = mended(from_wkb(geometries))
    shapely.prepare(area.shape)
    return pa.array(shapely.intersects(area.shape, shapes), mask=shapely.is_missing(shapes))


def _overlap(first: Area, second: Area) -> bool:
    return bool(first.shape.intersects(second.shape))


def _meets_own(geometries: pa.Array, others: Column) -> Column:
    return row_by_row(_overlap, pa.bool_())(_stored(geometries), others)


def _each(
    name: str, kinds: tuple[Kind, ...], result: Any, function: Callable[..., Any]
) -> Function:
    return Function(name, kinds, result, row_by_row(function, result))


def _tests(name: str) -> list[Function]:
    return [
        Function(name, (POINT, fixed(_AN_AREA)), pa.bool_(), _is_in),
        _each(name, (POINT, _AN_AREA), pa.bool_(), _is_in_own),
        Function(name, (BYTES, fixed(_AN_AREA)), pa.bool_(), _meets),
        Function(name, (BYTES, _AN_AREA), pa.bool_(), _meets_own),
        _each(name, (_AN_AREA, _AN_AREA), pa.bool_(), _overlap),
    ]


FUNCTIONS = [
    _each("rect", (FLOAT,) * 4, AREA, areas.rect),
    _each("circle", (FLOAT,) * 3, AREA, _circle_at),
    _each("circle", (POINT, FLOAT), AREA, _circle),
    _each("polygon", (PATH,), AREA, _polygon),
    _each("polygon", (PATH, list_of(PATH)), AREA, _polygon),
    _each("strip", (PATH, FLOAT), AREA, _strip),
    _each("+", (_AN_AREA,) * 2, AREA, operator.or_),
    _each("*", (_AN_AREA,) * 2, AREA, operator.and_),
    _each("-", (_AN_AREA,) * 2, AREA, operator.sub),
    _each("square_metres", (_AN_AREA,), pa.float64(), lambda area: area.square_metres),
    _each("geometry", (_AN_AREA,), pa.binary(), _geometry),
    Function("area", (BYTES,), AREA, _stored),
    Function("path", (BYTES,), pa.list_(POINT_TYPE), paths_of),
    *_tests("in"),
    *_tests("intersects"),
]
