"""Finding in a table what a map can draw."""

from typing import Any

import numpy as np
import pyarrow as pa
import shapely
from numpy.typing import NDArray

from pointstamp import InputError
from pointstamp.syntax.source import suggestion
from pointstamp.warp.geo.mercator import are_possible

_LATITUDES, _LONGITUDES = ("lat", "latitude"), ("lon", "lng", "longitude")

Shapes = NDArray[Any]
"""A Shapely geometry or None for each row."""


def shapes_of(table: pa.Table, field: str | None) -> Shapes:
    """Without a field: the table's own coordinates, or else the first field that has shapes."""
    if field is not None:
        candidates = [column_at(table, field)]
    else:
        whole = table.to_struct_array().combine_chunks()
        candidates = [whole, *whole.flatten()]
    for column in candidates:
        if (shapes := _shapes(column)) is not None:
            return shapes
    lacking = "the result has no field" if field is None else f"{field!r} is not a field"
    raise InputError(
        f"{lacking} to draw: a map needs lat and lon, a record or an array of records with "
        "those, or a geometry"
    )


def column_at(table: pa.Table, path: str) -> pa.Array:
    known: list[str] = []
    while path not in table.column_names:
        known += table.column_names
        if not any(pa.types.is_struct(field.type) for field in table.schema):
            raise InputError(f"the result has no field {path!r}{suggestion(path, known)}")
        table = table.flatten()
    return table[path].combine_chunks()


def _shapes(column: pa.Array) -> Shapes | None:
    if pa.types.is_binary(column.type):
        shapes: Shapes = shapely.from_wkb(column.to_numpy(False), on_invalid="ignore")
        return None if len(column) > column.null_count and not shapes.any() else shapes
    if pa.types.is_list(column.type):
        return _paths(column)
    if (places := _places(column)) is None:
        return None
    points = np.asarray(shapely.points(places))
    points[~are_possible(places[:, 1], places[:, 0])] = None
    return points


def _paths(column: pa.Array) -> Shapes | None:
    if (places := _places(column.flatten())) is None:
        return None
    ends = np.cumsum(column.value_lengths().fill_null(0).to_numpy())
    shapes = np.full(len(column), None, object)
    for row, path in enumerate(np.split(places, ends)[:-1]):
        if len(kept := path[are_possible(path[:, 1], path[:, 0])]):
            shapes[row] = shapely.LineString(kept) if len(kept) > 1 else shapely.Point(kept[0])
    return shapes


def _places(column: pa.Array) -> NDArray[np.float64] | None:
    """Longitude, then latitude."""
    if not pa.types.is_struct(column.type):
        return None
    numbers = {
        field.name.lower(): values
        for field, values in zip(column.type, column.flatten(), strict=True)
        if pa.types.is_floating(field.type) or pa.types.is_integer(field.type)
    }
    axes = [[numbers[n] for n in names if n in numbers] for names in (_LONGITUDES, _LATITUDES)]
    if not all(axes):
        return None
    return np.column_stack([axis[0].to_numpy(False) for axis in axes]).astype(np.float64)
