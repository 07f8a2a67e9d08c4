"""Points and paths: distances, directions and projections."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from pointstamp.support.arrays import lengths, missing, owners
from pointstamp.warp.fdb.fields import coordinate_names
from pointstamp.warp.geo import earth, mercator
from pointstamp.warp.geo.mercator import Floats
from pointstamp.warp.wfl.signatures import FLOAT, TEXT, Function, Kind, fixed, list_of
from pointstamp.warp.wfl.types import is_record

POINT_TYPE = pa.struct({"lat": pa.float64(), "lon": pa.float64()})
POINT = Kind(
    "a point",
    lambda type_: is_record(type_) and len(coordinate_names(type_)) == 2,
    lambda type_: pa.struct(dict.fromkeys(coordinate_names(type_), pa.float64())),
)
"""It becomes a latitude and then a longitude, which keep their names."""
PATH = list_of(POINT)


def floats(column: pa.Array) -> Floats:
    """NaN where a value is missing."""
    return np.asarray(column.to_numpy(zero_copy_only=False), np.float64)


def coordinates(points: pa.StructArray) -> tuple[Floats, Floats]:
    lats, lons = map(floats, points.flatten())
    return lats, lons


def points_at(lats: Floats, lons: Floats) -> pa.StructArray:
    return pa.StructArray.from_arrays([lats, lons], fields=list(POINT_TYPE))


def spread(values: pa.Array, rows: NDArray[np.integer], length: int) -> pa.Array:
    """A column with the values at these rows, and with nothing at the others."""
    positions = np.full(length, -1)
    positions[rows] = np.arange(len(rows))
    return values.take(pa.array(positions, mask=positions < 0))


def on_places(kernel: Callable[..., Any]) -> Callable[..., pa.Array]:
    """The kernel gets a point as latitudes and longitudes, and numbers as NumPy's.

    It sees only the rows in which none of them is missing. An impossible place is an error.
    """

    @wraps(kernel)
    def on_columns(*arguments: Any) -> pa.Array:
        parts = [_unpacked(each) for each in arguments]
        arrays = [each for part in parts for each in part if isinstance(each, np.ndarray)]
        rows = np.flatnonzero(~np.isnan(arrays).any(axis=0))
        parts = [[x[rows] if isinstance(x, np.ndarray) else x for x in part] for part in parts]
        for part in parts:
            if len(part) == 2:
                earth.check_places(*part)
        result = kernel(*(each for part in parts for each in part))
        return spread(
            result if isinstance(result, pa.Array) else pa.array(result), rows, len(arrays[0])
        )

    return on_columns


def _unpacked(argument: Any) -> list[Any]:
    if isinstance(argument, pa.StructArray):
        return list(coordinates(argument))
    return [floats(argument) if isinstance(argument, pa.Array) else argument]


@on_places
def _distance(*ends: Floats) -> Floats:
    return earth.measure(*ends)[0]


@on_places
def _bearing(*ends: Floats) -> Floats:
    return earth.measure(*ends)[1]


@on_places
def _destination(lats: Floats, lons: Floats, bearings: Floats, metres: Floats) -> pa.Array:
    return points_at(*earth.travel(lats, lons, bearings, metres)[:2])


@on_places
def _project(lats: Floats, lons: Floats, system: str) -> pa.Array:
    return pa.StructArray.from_arrays(earth.project(lats, lons, system), ["x", "y"])


@on_places
def _unproject(x: Floats, y: Floats, system: str) -> pa.Array:
    return points_at(*earth.unproject(x, y, system))


@on_places
def _mercator(lats: Floats, lons: Floats) -> pa.Array:
    return pa.StructArray.from_arrays(mercator.project(lats, lons), ["x", "y"])


def _path_length(paths: pa.Array) -> pa.Array:
    """Missing points are passed over."""
    lats, lons = coordinates(paths.flatten())
    is_known = ~np.isnan(lats + lons)
    lats, lons, rows = lats[is_known], lons[is_known], owners(lengths(paths))[is_known]
    earth.check_places(lats, lons)
    steps = earth.measure(lats[:-1], lons[:-1], lats[1:], lons[1:])[0] * (np.diff(rows) == 0)
    totals = np.bincount(rows[1:], steps, len(paths))
    absent = missing(paths)
    return pa.array(totals, pa.float64(), mask=None if absent is None else np.asarray(absent))


def _plane(axis: pa.DataType) -> pa.DataType:
    return pa.struct({"x": axis, "y": axis})


FUNCTIONS = [
    Function("point", (FLOAT, FLOAT), POINT_TYPE, points_at),
    Function("distance", (POINT, POINT), pa.float64(), _distance),
    Function("bearing", (POINT, POINT), pa.float64(), _bearing),
    Function("destination", (POINT, FLOAT, FLOAT), POINT_TYPE, _destination),
    Function("path_length", (PATH,), pa.float64(), _path_length),
    Function("project", (POINT, fixed(TEXT)), _plane(pa.float64()), _project),
    Function("unproject", (FLOAT, FLOAT, fixed(TEXT)), POINT_TYPE, _unproject),
    Function("mercator", (POINT,), _plane(pa.int64()), _mercator),
]
