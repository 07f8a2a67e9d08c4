"""What the language needs to know of a data set: its virtual fields, and what it can look up."""

from dataclasses import dataclass
from functools import lru_cache, partial

import numpy as np
import pyarrow as pa
import shapely

from pointstamp import InputError
from pointstamp.syntax.source import Span
from pointstamp.warp.fdb import geometries, places
from pointstamp.warp.fdb.database import Database
from pointstamp.warp.fdb.fields import Fields, PlaceField
from pointstamp.warp.geo.areas import Area
from pointstamp.warp.wfl import records
from pointstamp.warp.wfl.calls import applied, extended
from pointstamp.warp.wfl.columns import Column
from pointstamp.warp.wfl.library import LIBRARY
from pointstamp.warp.wfl.terms import Call, Record, Term, VirtualFields
from pointstamp.warp.wfl.types import AREA, is_list


def virtual_fields(database: Database) -> VirtualFields:
    return {name: _VirtualField(database, name) for name in database.virtual_fields}


def can_look_up(database: Database, path: str, is_place: bool) -> bool:
    fields = _fields_of(database)
    try:
        fields.place(path) if is_place else fields.value(path)
    except InputError:
        return False
    return True


@lru_cache(maxsize=64)
def _fields_of(database: Database) -> Fields:
    return Fields(database.schema, database.manifest.indices)


@dataclass(frozen=True)
class _VirtualField:
    """Makes the term that reads the field from a row."""

    database: Database
    name: str

    def __call__(self, row: Term, span: Span) -> Term:
        index, fields = self.database.virtual_fields[self.name], _fields_of(self.database)
        if index.kind == "area":
            return _area(fields.place(self.name), row, span)
        parts = [_at(row, fields.stored[name].steps, span) for name in index.columns]
        if len(parts) == 1:
            return parts[0]
        if index.kind == "location":
            return _point(parts, span)
        return applied(LIBRARY["concat"], [_as_list(part, span) for part in parts], span)


def _at(term: Term, steps: tuple[str, ...], span: Span) -> Term:
    for step in steps:
        term = records.member(term, step, span)
    return term


def _point(parts: list[Term], span: Span) -> Term:
    repeated = [is_list(part.type) for part in parts]
    if any(repeated):
        return extended(parts, repeated, lambda elements: _point(elements, span), span)
    return Record({"lat": parts[0], "lon": parts[1]})


def _as_list(term: Term, span: Span) -> Term:
    if not is_list(term.type):
        return records.array([term], span)
    while is_list(term.type.value_type):
        term = applied(LIBRARY["flatten"], [term], span)
    return applied(LIBRARY["coalesce"], [term, records.array([], span)], span)


def _area(field: PlaceField, row: Term, span: Span) -> Term:
    names = dict.fromkeys(column.steps[0] for column in field.needed_columns)
    columns = Record({name: records.member(row, name, span) for name in names})
    return Call(AREA, "stored area", partial(_areas, field), [columns], span)


def _areas(field: PlaceField, columns: pa.StructArray) -> Column:
    stored = places.areas(field, pa.RecordBatch.from_struct_array(columns))
    shapes = geometries.mended(stored.shapes) if stored.reaches is None else stored.shapes
    areas = np.full(len(columns), None, dtype=object)
    for at in np.flatnonzero(~shapely.is_missing(shapes)):
        shape, earlier = shapes[at], areas[stored.rows[at]]
        if stored.reaches is not None:
            shape = geometries.widened(shape, stored.reaches[at])
        areas[stored.rows[at]] = Area(shape if earlier is None else earlier.shape | shape)
    return areas
