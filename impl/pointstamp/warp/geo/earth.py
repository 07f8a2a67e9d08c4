"""Distances and directions on the WGS 84 ellipsoid, in metres and degrees."""

from collections.abc import Callable
from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np
import shapely
from numpy.typing import ArrayLike
from shapely.geometry.base import BaseGeometry

from pointstamp import InputError
from pointstamp.warp.geo.mercator import Floats, are_possible

if TYPE_CHECKING:  # It is slow to import, and many queries measure nothing.
    from pyproj import Geod, Transformer

_DEGREES, _SPACE, _EQUAL_AREA = "EPSG:4326", "EPSG:4978", "EPSG:6933"


def measure(
    lat: ArrayLike, lon: ArrayLike, to_lat: ArrayLike, to_lon: ArrayLike
) -> tuple[Floats, Floats]:
    """The length of the shortest line, and the bearing at which it starts."""
    bearings, _, metres = _on_arrays(_earth().inv, lon, lat, to_lon, to_lat)
    return metres, bearings % 360


def travel(
    lat: ArrayLike, lon: ArrayLike, bearing: ArrayLike, metres: ArrayLike
) -> tuple[Floats, Floats, Floats]:
    """Where one arrives, and the bearing that leads back."""
    lons, lats, back = _on_arrays(_earth().fwd, lon, lat, bearing, metres)
    return lats, lons, back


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
    return np.column_stack(_on_arrays(_transformer(_DEGREES, _SPACE).transform, lons, lats, 0.0))


def project(lats: Floats, lons: Floats, system: str) -> tuple[Floats, Floats]:
    """East and north in a coordinate system such as ``EPSG:32616``."""
    east, north = _on_arrays(_transformer(_DEGREES, system).transform, lons, lats)
    return east, north


def unproject(east: Floats, north: Floats, system: str) -> tuple[Floats, Floats]:
    lons, lats = _on_arrays(_transformer(system, _DEGREES).transform, east, north)
    return lats, lons


def check_places(lats: Floats, lons: Floats) -> None:
    impossible = np.flatnonzero(~are_possible(lats, lons))
    if len(impossible):
        raise InputError(
            f"({lats[impossible[0]]:g}, {lons[impossible[0]]:g}) is no place: the latitude comes "
            "first, from -90 to 90, and then the longitude, from -180 to 180"
        )


def _on_arrays(function: Callable[..., Any], *arguments: ArrayLike) -> list[Floats]:
    """pyproj takes an array of one value for a number, at which some versions of NumPy warn."""
    arrays = np.broadcast_arrays(*arguments)
    given = [each.item() if each.size == 1 else each for each in arrays]
    return [np.reshape(each, arrays[0].shape) for each in function(*given)]


@cache
def _earth() -> "Geod":
    from pyproj import Geod

    return Geod(ellps="WGS84")


@cache
def _transformer(source: str, target: str) -> "Transformer":
    from pyproj import Transformer
    from pyproj.exceptions import CRSError, ProjError

    try:
        return Transformer.from_crs(source, target, always_xy=True)
    except (CRSError, ProjError):
        unknown = target if source == _DEGREES else source
        raise InputError(f"{unknown!r} is not a coordinate system, such as 'EPSG:3857'") from None
