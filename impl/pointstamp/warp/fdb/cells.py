"""Covering many shapes at once with cells of the area trees' grid.

A cell is one number: its first key, then the bit 1 at a position that tells its size.
"""

import numpy as np
import shapely

from pointstamp.warp.fdb.geometries import Shapes
from pointstamp.warp.geo.mercator import (
    LEVELS,
    Integers,
    keys_at,
    latitude_at,
    longitude_at,
    project,
)

_MOST_CELLS = 16
_MARGIN = 1e-9
"""In degrees, so that rounding never loses a cell."""
_SHAPES_AT_ONCE = 8192


def covering_cells(shapes: Shapes) -> tuple[Integers, Integers]:
    """The cells that the shapes touch, and the position of each cell's shape."""
    parts, owners = shapely.get_parts(shapes, return_index=True)
    is_filled = ~shapely.is_empty(parts)
    parts, owners = parts[is_filled], owners[is_filled]
    cells, positions = [np.zeros(0, np.int64)], [np.zeros(0, np.int64)]
    for start in range(0, len(parts), _SHAPES_AT_ONCE):
        some_cells, of_part = _cover(parts[start : start + _SHAPES_AT_ONCE])
        cells.append(some_cells)
        positions.append(owners[start + of_part])
    return np.concatenate(cells), np.concatenate(positions)


def key_ranges(cells: Integers) -> tuple[Integers, Integers]:
    """The first and the last key within each cell."""
    sizes = cells & -cells
    firsts = (cells - sizes) >> 1
    return firsts, firsts + sizes - 1


def _cover(shapes: Shapes) -> tuple[Integers, Integers]:
    """Each shape gets the finest level at which its bounds span few cells."""
    west, south, east, north = shapely.bounds(shapes).T
    left, bottom = project(south - _MARGIN, west - _MARGIN)
    right, top = project(north + _MARGIN, east + _MARGIN)
    shifts = np.full(len(shapes), 3 * LEVELS)
    for shift in range(3 * LEVELS - 3, -1, -3):
        spanned = ((right >> shift) - (left >> shift) + 1) * (
            (top >> shift) - (bottom >> shift) + 1
        )
        shifts[spanned <= _MOST_CELLS] = shift
    left, right, bottom, top = (edge >> shifts for edge in (left, right, bottom, top))
    widths = right - left + 1
    counts = widths * (top - bottom + 1)

    owners = np.repeat(np.arange(len(shapes)), counts)
    within = np.arange(len(owners)) - (np.cumsum(counts) - counts)[owners]
    rows, columns = np.divmod(within, widths[owners])
    sides = 1 << shifts[owners]
    x, y = (left[owners] + columns) * sides, (bottom[owners] + rows) * sides
    boxes = shapely.box(
        longitude_at(x) - _MARGIN,
        latitude_at(y) - _MARGIN,
        longitude_at(x + sides) + _MARGIN,
        latitude_at(y + sides) + _MARGIN,
    )
    is_touched = shapely.intersects(boxes, shapes[owners])
    return (2 * keys_at(x, y) + sides * sides)[is_touched], owners[is_touched]
