"""The fields that conditions and indices can name: stored ones, and virtual ones."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from pointstamp import InputError
from pointstamp.warp.fdb.columns import Column, Elements, by_dotted_name, no_such_field
from pointstamp.warp.fdb.declarations import Index
from pointstamp.warp.geo.areas import MAX_RADIUS

_LATITUDES = ("lat", "latitude")
_LONGITUDES = ("lon", "lng", "long", "longitude")


def coordinate_names(record: pa.StructType) -> tuple[str, ...]:
    """Its latitude and its longitude, as far as it has them. Queries and indices must agree."""
    found = []
    for spellings in (_LATITUDES, _LONGITUDES):
        fitting = [name for each in spellings for name in record.names if name.lower() == each]
        found += [name for name in fitting if name == spellings[0]][:1] or fitting[:1]
    return tuple(found)


@dataclass(frozen=True)
class ValueField:
    """Its values are those of all its columns."""

    name: str
    columns: tuple[Column, ...]

    @property
    def type(self) -> pa.DataType:
        return self.columns[0].type

    @property
    def is_repeated(self) -> bool:
        return len(self.columns) > 1 or self.columns[0].is_repeated

    def elements(self, batch: pa.RecordBatch) -> Elements:
        found = [column.elements(batch) for column in self.columns]
        if len(found) == 1:
            return found[0]
        values = pa.concat_arrays([each.values for each in found])
        return Elements(values, np.concatenate([each.row_numbers() for each in found]))


@dataclass(frozen=True)
class PlaceField:
    """Made of a latitude and a longitude, or of one column of geometries."""

    name: str
    columns: tuple[Column, ...]
    is_area: bool
    size: float | Column | None = None
    is_strip: bool = False

    @property
    def needed_columns(self) -> tuple[Column, ...]:
        return (*self.columns, self.size) if isinstance(self.size, Column) else self.columns


class Fields:
    def __init__(self, schema: pa.Schema, indices: Sequence[Index]) -> None:
        self.stored = by_dotted_name(schema)
        self._declared = {index.field: index for index in indices}
        self._values: dict[str, ValueField] = {}

    def value(self, name: str) -> ValueField:
        if name in self._values:
            return self._values[name]
        index = self._declared.get(name)
        if index and index.kind in ("location", "area"):
            raise InputError(f"{name!r} is a place, so it can only be compared with an area")
        columns = self._columns(name)
        if len({column.type for column in columns}) > 1:
            raise InputError(f"the columns of {name!r} must all have one type")
        if pa.types.is_nested(columns[0].type):
            raise InputError(f"{name!r} holds records: name one of their fields")
        return self._values.setdefault(name, ValueField(name, columns))

    def text(self, name: str) -> ValueField:
        field = self.value(name)
        if not pa.types.is_string(field.type):
            raise InputError(f"{name!r} holds {field.type}, and only text has words")
        return field

    def place(self, name: str) -> PlaceField:
        columns = self._columns(name)
        if len(columns) == 1 and pa.types.is_struct(columns[0].type):
            columns = self._coordinates(columns[0])
        is_geometry = len(columns) == 1 and pa.types.is_binary(columns[0].type)
        if not is_geometry and (len(columns) != 2 or not all(map(_is_numeric, columns))):
            held = " and ".join(f"{'.'.join(each.steps)} is {each.type}" for each in columns)
            raise InputError(
                f"{name!r} is no place: that takes two numbers, as in loc=location:lat,lon, "
                f"a record with lat and lon, or a geometry; {held or 'its record has neither'}"
            )
        if not is_geometry and _is_longitude_first(*columns):
            raise InputError(
                f"{name!r} has its longitude first; latitude comes first, as in lat,lon"
            )
        index = self._declared.get(name) or Index(name, "area" if is_geometry else "location")
        is_area = index.kind == "area"
        return PlaceField(name, columns, is_area, self._size(index), index.width is not None)

    def check_indices(self, indices: Sequence[Index]) -> None:
        for index in indices:
            last = self._declared[index.field]
            is_place = {index.kind, last.kind} & {"location", "area"}
            if index.columns != last.columns or (is_place and index != last):
                raise InputError(f"the indices {index} and {last} need different names")
            if index.field in self.stored and index.columns not in ((), (index.field,)):
                raise InputError(f"the index {index} needs a name that no stored field has")
            if index.field in self.stored and index.size is not None:
                renamed = replace(index, field="near", columns=(index.field,))
                raise InputError(
                    f"the index {index} is wider than the stored field, so it needs a name of "
                    f"its own, as in {renamed}"
                )
            find = {"text": self.text, "location": self.place, "area": self.place}
            try:
                find.get(index.kind, self.value)(index.field)
            except InputError as error:
                raise InputError(f"the index {index}: {error}") from None

    def _columns(self, name: str) -> tuple[Column, ...]:
        index = self._declared.get(name)
        return tuple(map(self._column, index.columns if index and index.columns else [name]))

    def _column(self, name: str) -> Column:
        if name not in self.stored:
            virtual = [
                at
                for at, index in self._declared.items()
                if index.columns and name not in index.columns
            ]
            raise no_such_field(name, [*self.stored, *virtual])
        return self.stored[name]

    def _coordinates(self, record: Column) -> tuple[Column, ...]:
        names = coordinate_names(record.type)
        return tuple(self.stored[".".join((*record.steps, name))] for name in names)

    def _size(self, index: Index) -> float | Column | None:
        if isinstance(index.size, str):
            column = self._column(index.size)
            if column.is_repeated or not _is_numeric(column):
                raise InputError(f"{index.size!r} must hold one number of metres in each row")
            return column
        if index.size is not None and not 0 < index.size <= MAX_RADIUS:
            raise InputError(f"a radius or width must be above 0 and at most {MAX_RADIUS:,} m")
        return index.size


def _is_longitude_first(first: Column, second: Column) -> bool:
    """Only the names can tell: half of all longitudes are possible latitudes."""
    return first.steps[-1].lower() in _LONGITUDES and second.steps[-1].lower() in _LATITUDES


def _is_numeric(column: Column) -> bool:
    tests = (pa.types.is_floating, pa.types.is_integer, pa.types.is_decimal)
    return any(test(column.type) for test in tests)
