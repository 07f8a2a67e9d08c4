"""Integer Mercator coordinates, and the keys of the cells that they fall in.

Each axis has 30 bits, which is 3.7 cm at the equator. A key has ten digits in base 64, and each
picks one of 8 by 8 cells, so the keys within any cell of any level form one range.
"""

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray

LEVELS = 10
SIDE = 8**LEVELS
MAX_LATITUDE = math.degrees(math.atan(math.sinh(math.pi)))
"""About 85.05. Places nearer a pole fall in the outermost row of cells."""

Integers = NDArray[np.int64]
Floats = NDArray[np.float64]

_SPREAD = np.sum([(np.arange(2**15) >> 3 * digit & 7) << 6 * digit for digit in range(5)], axis=0)


def project(lat: ArrayLike, lon: ArrayLike) -> tuple[Integers, Integers]:
    """x rises to the east from 180° west, and y to the north.

    >>> [int(each) / SIDE for each in project(0, 90)]
    [0.75, 0.5]
    """
    latitude = np.radians(np.clip(lat, -MAX_LATITUDE, MAX_LATITUDE))
    x = np.asarray(lon, np.float64) / 360 + 0.5
    y = np.arcsinh(np.tan(latitude)) / (2 * math.pi) + 0.5
    return _on_grid(x), _on_grid(y)


def longitude_at(x: ArrayLike) -> Floats:
    longitude: Floats = (np.asarray(x, np.float64) / SIDE - 0.5) * 360
    return longitude


def latitude_at(y: ArrayLike) -> Floats:
    """The southern edge of a row. The outermost rows reach the poles."""
    rows = np.asarray(y, np.float64)
    latitude = np.degrees(np.arctan(np.sinh((rows / SIDE - 0.5) * 2 * math.pi)))
    return np.where(rows <= 0, -90.0, np.where(rows >= SIDE, 90.0, latitude))


def cell_keys(lat: ArrayLike, lon: ArrayLike) -> Integers:
    """The key of the smallest cell around each place. The coordinates must be possible ones."""
    return keys_at(*project(lat, lon))


def keys_at(x: Integers, y: Integers) -> Integers:
    keys: Integers = _spread(y) << 3 | _spread(x)
    return keys


def are_possible(lat: ArrayLike, lon: ArrayLike) -> NDArray[np.bool_]:
    """False for NaN too."""
    possible: NDArray[np.bool_] = (np.abs(lat) <= 90) & (np.abs(lon) <= 180)
    return possible


def _on_grid(fraction: Floats) -> Integers:
    cells: Integers = np.clip(np.floor(fraction * SIDE), 0, SIDE - 1).astype(np.int64)
    return cells


def _spread(coordinates: Integers) -> Integers:
    """Each digit in base 8 becomes one in base 64."""
    spread: Integers = _SPREAD[coordinates >> 15] << 30 | _SPREAD[coordinates & 2**15 - 1]
    return spread
