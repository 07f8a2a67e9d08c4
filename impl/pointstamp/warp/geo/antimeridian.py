"""Laying a ring on the flat map, though it crosses 180° or goes round a pole."""

import math

import numpy as np
import shapely
from shapely.affinity import translate
from shapely.geometry.base import BaseGeometry

from pointstamp.warp.geo.mercator import Floats

WORLD = shapely.box(-180, -90, 180, 90)


def on_the_map(lats: Floats, lons: Floats) -> BaseGeometry:
    """What the ring encloses. One that goes round the Earth encloses the nearer pole."""
    y, x = np.append(lats, lats[0]), np.append(lons, lons[0])
    wound = turns(x)
    x = x + 360 * wound
    if wound[-1]:
        pole = math.copysign(90, y.mean())
        x, y = np.append(x, [x[-1], x[0]]), np.append(y, [pole, pole])
    return folded(shapely.make_valid(shapely.Polygon(np.column_stack([x, y]))))


def turns(lons: Floats) -> Floats:
    """How often a path has crossed 180° to the east, at each corner, if it goes the shorter way."""
    steps = np.diff(lons)
    # A step from -180 to 180 is the map's whole width, as GeoJSON writes the world.
    crossings = np.where((np.abs(steps) > 180) & (np.abs(steps) < 360), -np.sign(steps), 0)
    return np.append(0, np.cumsum(crossings))


def folded(shape: BaseGeometry) -> BaseGeometry:
    """What lies at or beyond one edge of the map comes in at the other: they are one line."""
    west, _, east, _ = shape.bounds
    if shape.is_empty or -180 < west <= east < 180:
        return shape
    shifts = range(math.ceil((west - 180) / 360), math.floor((east + 180) / 360) + 1)
    parts = shapely.get_parts(shape)
    return shapely.union_all([translate(part, -360 * n) & WORLD for n in shifts for part in parts])
