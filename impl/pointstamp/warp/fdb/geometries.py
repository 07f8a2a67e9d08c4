"""Geometries are stored as WKB, unchanged, and are mended when they are used."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa
import shapely
from numpy.typing import NDArray
from shapely.geometry.base import BaseGeometry

from pointstamp.warp.geo.antimeridian import folded, on_the_map, turns
from pointstamp.warp.geo.areas import circle, strip
from pointstamp.warp.geo.mercator import Floats, are_possible

Shapes = NDArray[Any]
"""Shapely's geometries, or None where one is missing."""

_METRES_PER_DEGREE = 110_000
"""Less than any degree of latitude."""


def from_wkb(column: pa.Array) -> Shapes:
    """None for what is missing, is no geometry, is empty, or has an impossible coordinate."""
    with np.errstate(invalid="ignore"):
        shapes = shapely.from_wkb(column.to_numpy(zero_copy_only=False), on_invalid="ignore")
    return without_impossible(np.asarray(shapes))


def without_impossible(shapes: Shapes) -> Shapes:
    corners, owners = shapely.get_coordinates(shapes, return_index=True)
    shapes[owners[~are_possible(corners[:, 1], corners[:, 0])]] = None
    shapes[shapely.is_empty(shapes)] = None
    return shapes


def mended(shapes: Shapes) -> Shapes:
    """Each edge goes the shorter way round, and a ring that crosses itself gives all its lobes."""
    west, _, east, _ = shapely.bounds(shapes).T
    needs_mending = (east - west > 180) | ~(shapely.is_valid(shapes) | shapely.is_missing(shapes))
    result = shapes.copy()
    for at in np.flatnonzero(needs_mending):
        result[at] = shapely.union_all([_on_the_map(part) for part in _parts(shapes[at])])
    return result


def widened(shape: BaseGeometry, reach: float) -> BaseGeometry:
    """A circle round each point, and a strip round each line or ring."""
    pieces = []
    for part in _parts(shape):
        if isinstance(part, shapely.Point):
            pieces.append(circle(part.y, part.x, reach).shape)
            continue
        lines = [part]
        if isinstance(part, shapely.Polygon):
            pieces.append(_on_the_map(part))
            lines = list(shapely.get_rings(part))
        pieces += [strip([(y, x) for x, y, *_ in line.coords], 2 * reach).shape for line in lines]
    return shapely.union_all(pieces)


def outlines(shapes: Shapes, reaches: Floats) -> Shapes:
    """Shapes that cover the widened ones, and are far quicker to make."""
    west, south, east, north = shapely.bounds(shapes).T
    latitude = np.maximum(np.abs(south), np.abs(north))
    extent = np.maximum(east - west, north - south)
    shrinking = np.cos(np.radians(np.minimum(latitude + 1, 81)))
    # The second term allows for the bend of a shortest line, and the factor for coarse corners.
    margin = 1.25 * (reaches / _METRES_PER_DEGREE / shrinking + 0.05 * extent**2)
    is_small = (latitude < 80) & (extent < 1) & (margin < 1) & (west > -179) & (east < 179)
    result = np.full(len(shapes), None)
    result[is_small] = shapely.buffer(mended(shapes[is_small]), margin[is_small], quad_segs=2)
    for at in np.flatnonzero(~is_small & ~shapely.is_missing(shapes)):
        result[at] = widened(shapes[at], reaches[at])
    return result


def _parts(shape: BaseGeometry) -> Iterator[BaseGeometry]:
    if hasattr(shape, "geoms"):
        for part in shape.geoms:
            yield from _parts(part)
    elif not shape.is_empty:
        yield shape


def _on_the_map(part: BaseGeometry) -> BaseGeometry:
    if isinstance(part, shapely.Polygon):
        rings = [shapely.get_coordinates(ring) for ring in shapely.get_rings(part)]
        shell, *holes = (on_the_map(ring[:, 1], ring[:, 0]) for ring in rings)
        return shell - shapely.union_all(holes) if holes else shell
    if isinstance(part, shapely.LineString):
        x, y = shapely.get_coordinates(part).T
        line = shapely.make_valid(shapely.LineString(np.column_stack([x + 360 * turns(x), y])))
        return folded(line)
    return part
