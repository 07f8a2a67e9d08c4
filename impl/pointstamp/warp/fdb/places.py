"""The locations and areas of a batch's rows."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import shapely

from pointstamp import InputError
from pointstamp.support.arrays import Mask
from pointstamp.warp.fdb import geometries
from pointstamp.warp.fdb.columns import Column
from pointstamp.warp.fdb.fields import PlaceField
from pointstamp.warp.fdb.geometries import Shapes
from pointstamp.warp.geo.areas import MAX_RADIUS, Area
from pointstamp.warp.geo.mercator import Floats, Integers, are_possible


class Locations(NamedTuple):
    """NaN stands for what is missing."""

    lats: Floats
    lons: Floats
    rows: Integers


class StoredAreas(NamedTuple):
    shapes: Shapes
    rows: Integers
    reaches: Floats | None
    """How many metres each area extends beyond its shape."""

    def outlines(self) -> Shapes:
        if self.reaches is None:
            return geometries.mended(self.shapes)
        return geometries.outlines(self.shapes, self.reaches)


def locations(field: PlaceField, batch: pa.RecordBatch) -> Locations:
    first, *others = (column.elements(batch) for column in field.columns)
    if not others:
        shapes = geometries.from_wkb(first.values)
        return Locations(shapely.get_y(shapes), shapely.get_x(shapes), first.row_numbers())
    (second,) = others
    is_repeated = first.rows is not None or second.rows is not None
    if is_repeated and not np.array_equal(first.row_numbers(), second.row_numbers()):
        raise InputError(f"{field.name!r} needs as many latitudes as longitudes in each row")
    return Locations(_floats(first.values), _floats(second.values), first.row_numbers())


def areas(field: PlaceField, batch: pa.RecordBatch) -> StoredAreas:
    shapes, rows = _shapes(field, batch)
    if field.size is None:
        return StoredAreas(shapes, rows, None)
    if isinstance(field.size, Column):
        sizes = _floats(field.size.elements(batch).values)[rows]
    else:
        sizes = np.full(len(rows), field.size)
    shapes[~((sizes > 0) & (sizes <= MAX_RADIUS))] = None
    return StoredAreas(shapes, rows, sizes / 2 if field.is_strip else sizes)


def bad_rows(field: PlaceField, batch: pa.RecordBatch) -> Integers:
    """Those with a place that is missing or impossible. An empty list of places is fine."""
    if field.is_area:
        shapes, rows, _ = areas(field, batch)
        return np.unique(rows[shapely.is_missing(shapes)])
    lats, lons, rows = locations(field, batch)
    return np.unique(rows[~are_possible(lats, lons)])


def rows_that_meet(field: PlaceField, batch: pa.RecordBatch, area: Area) -> Integers:
    if not field.is_area:
        lats, lons, rows = locations(field, batch)
        return rows[area.covers(lats, lons)]
    stored = areas(field, batch)
    shapely.prepare(area.shape)
    meets: Mask = shapely.intersects(area.shape, stored.outlines())
    if stored.reaches is not None:
        # A widened point surely holds the point. That spares making most circles and strips.
        near = np.flatnonzero(meets)
        corners, owners = shapely.get_coordinates(stored.shapes[near], return_index=True)
        for at in np.delete(near, owners[area.covers(corners[:, 1], corners[:, 0])]):
            exact = geometries.widened(stored.shapes[at], stored.reaches[at])
            meets[at] = area.shape.intersects(exact)
    return stored.rows[meets]


def _shapes(field: PlaceField, batch: pa.RecordBatch) -> tuple[Shapes, Integers]:
    if len(field.columns) == 1:
        found = field.columns[0].elements(batch)
        return geometries.from_wkb(found.values), found.row_numbers()
    lats, lons, rows = locations(field, batch)
    corners = np.nan_to_num(np.column_stack([lons, lats]), nan=999, posinf=999, neginf=999)
    if not field.is_strip or not len(rows):
        return geometries.without_impossible(np.asarray(shapely.points(corners))), rows
    # A line needs two corners, so each path's first is given twice.
    owners, firsts, paths = np.unique(rows, return_index=True, return_inverse=True)
    corners = np.insert(corners, firsts, corners[firsts], axis=0)
    lines = shapely.linestrings(corners, indices=np.insert(paths, firsts, paths[firsts]))
    return geometries.without_impossible(np.asarray(lines)), owners


def _floats(values: pa.Array) -> Floats:
    return np.asarray(values.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False))
