"""Geocoding and snapping on a user's own places. Each function gives the place's whole row."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from pointstamp import InputError
from pointstamp.support.arrays import whole
from pointstamp.warp.geo.mercator import Floats, Integers
from pointstamp.warp.geo.places import NO_PLACE, Places
from pointstamp.warp.wfl.library.points import POINT, floats, on_places
from pointstamp.warp.wfl.signatures import FLOAT, TABLE, TEXT, Function, exactly, fixed
from pointstamp.warp.wfl.types import Opaque

GAZETTEER = Opaque("a gazetteer")
_FIELDS = {"name": TEXT, "lat": FLOAT, "lon": FLOAT, "popularity": FLOAT}


@dataclass(frozen=True)
class Gazetteer:
    places: Places
    rows: pa.StructArray

    def rows_at(self, found: Integers) -> pa.Array:
        return self.rows.take(pa.array(found, mask=found == NO_PLACE))


def _gazetteer(table: pa.Table) -> Gazetteer:
    columns = {"popularity": pa.array(np.ones(len(table)))}
    columns |= {name: whole(table[name]) for name in table.column_names}
    for name, kind in _FIELDS.items():
        if name not in columns or not kind.accepts(columns[name].type):
            raise InputError(f"each place needs the field `{name}`, which is {kind.description}")
    names = [name or "" for name in columns["name"].to_pylist()]
    lats, lons, popularity = (floats(columns[name]) for name in ("lat", "lon", "popularity"))
    return Gazetteer(Places(names, lats, lons, popularity), whole(table.to_struct_array()))


def _geocode(gazetteer: Gazetteer, texts: pa.Array) -> pa.Array:
    found = [gazetteer.places.named(text or "") for text in texts.to_pylist()]
    return gazetteer.rows_at(np.array(found, np.int64))


@on_places
def _reverse_geocode(gazetteer: Gazetteer, lats: Floats, lons: Floats) -> pa.Array:
    return gazetteer.rows_at(gazetteer.places.nearest(lats, lons))


@on_places
def _snap(gazetteer: Gazetteer, lats: Floats, lons: Floats, accuracy: Floats) -> pa.Array:
    return gazetteer.rows_at(gazetteer.places.likeliest(lats, lons, accuracy))


def _row_type(gazetteer: Gazetteer, *_: Any) -> pa.DataType:
    return gazetteer.rows.type


_PLACES = fixed(exactly(GAZETTEER))

FUNCTIONS = [
    Function("places", (TABLE,), GAZETTEER, _gazetteer),
    Function("geocode", (_PLACES, TEXT), _row_type, _geocode),
    Function("reverse_geocode", (_PLACES, POINT), _row_type, _reverse_geocode),
    Function("snap", (_PLACES, POINT, FLOAT), _row_type, _snap),
]
