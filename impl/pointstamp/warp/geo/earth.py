"""Distances and directions on the WGS 84 ellipsoid, in metres and degrees."""

from functools import cache

import numpy as np
import shapely
from numpy.typing import ArrayLike
from pyproj import Geod, Transformer
from pyproj.exceptions import CRSError, ProjError
from shapely.geometry.base import BaseGeometry

from pointstamp import InputError
from pointstamp.warp.geo.mercator import Floats, are_possible

_EARTH = Geod(ellps="WGS84")
_DEGREES, _SPACE, _EQUAL_AREA = "EPSG:4326", "EPSG:4978", "EPSG:6933"


def measure(
    lat: ArrayLike, lon: ArrayLike, to_lat: ArrayLike, to_lon: ArrayLike
) -> tuple[Floats, Floats]:
    """The length of the shortest line, and the bearing at which it starts."""
    lons, lats, to_lons, to_lats = np.broadcast_arrays(lon, lat, to_lon, to_lat)
    bearings, _, metres = _EARTH.inv(lons, lats, to_lons, to_lats)
    return np.asarray(metres), np.asarray(bearings) % 360


def travel(
    lat: ArrayLike, lon: ArrayLike, bearing: ArrayLike, metres: ArrayLike
) -> tuple[Floats, Floats, Floats]:
    """Where one arrives, and the bearing that leads back."""
    lons, lats, bearings, distances = np.broadcast_arrays(lon, lat, bearing, metres)
    lons, lats, back = _EARTH.fwd(lons, lats, bearings, distances)
    return np.asarray(lats), np.asarray(lons), np.asarray(back)


def surface(polygon: BaseGeometry) -> float:
    """In square metres, of a polygon whose edges are straight in degrees."""
    flat = _transformer(_DEGREES, _EQUAL_AREA)
    outline = shapely.segmentize(polygon, 0.1)
    return float(
        shapely.transform(
            outline, lambda xy: np.column_stack(flat.transform(xy[:, 0], xy[:, 1]))
        ).area
    )


def in_space(lats: Floats, lons: Floats) -> Floats:
    """Rows of x, y, z from the Earth's centre, where no pole or antimeridian is special."""
    return np.column_stack(_transformer(_DEGREES, _SPACE).transform(lons, lats, 0 * lats))


def project(lats: Floats, lons: Floats, system: str) -> tuple[Floats, Floats]:
    """East and north in a coordinate system such as ``EPSG:32616``."""
    east, north = _transformer(_DEGREES, system).transform(lons, lats)
    return np.asarray(east), np.asarray(north)


def unproject(east: Floats, north: Floats, system: str) -> tuple[Floats, Floats]:
    lons, lats = _transformer(system, _DEGREES).transform(east, north)
    return np.asarray(lats), np.asarray(lons)


def check_places(lats: Floats, lons: Floats) -> None:
    impossible = np.flatnonzero(~are_possible(lats, lons))
    if len(impossible):
        raise InputError(
            f"({lats[impossible[0]]:g}, {lons[impossible[0]]:g}) is no place: the latitude comes "
            "first, from -90 to 90, and then the longitude, from -180 to 180"
        )


@cache
def _transformer(source: str, target: str) -> Transformer:
    try:
        return Transformer.from_crs(source, target, always_xy=True)
    except (CRSError, ProjError):
        unknown = target if source == _DEGREES else source
        raise InputError(f"{unknown!r} is not a coordinate system, such as 'EPSG:3857'") from None
