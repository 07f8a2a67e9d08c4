"""GeoJSON: a feature becomes a record of its properties, with its geometry as WKB."""

import codecs
import math
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import ijson
import numpy as np
import shapely.geometry
from shapely.errors import ShapelyError

from pointstamp import InputError
from pointstamp.warp.fdb.sources.source import USUAL_MISSING, opened, signs_in

GEOMETRY = "geometry"
_NESTED = {"coordinates", "geometries"}
_MISSING = [None, *signs_in(USUAL_MISSING)]


def features(path: Path) -> Iterator[Any]:
    """Those of a collection, one at a time; or the file's one feature or geometry."""
    is_empty = True
    for feature in _values(path, "features.item"):
        is_empty = False
        yield feature
    if is_empty:
        for value in _values(path, ""):
            if not isinstance(value, dict) or value.get("features") != []:
                yield value


def records(name: str, values: Iterable[Any]) -> Iterator[dict[str, Any]]:
    for row, value in enumerate(values, 1):
        try:
            yield _record(value)
        except (ShapelyError, ValueError, TypeError, LookupError, AttributeError) as error:
            raise InputError(f"{name}, feature {row} is not valid GeoJSON: {error}") from None


def _values(path: Path, prefix: str) -> Iterator[Any]:
    with opened(path) as stream:
        if stream.read(3) != codecs.BOM_UTF8:
            stream.seek(0)
        try:
            yield from ijson.items(stream, prefix, use_float=True)
        except (ijson.JSONError, UnicodeError) as error:
            cause = error.args[0] if isinstance(error.args[0], str) else "it is not UTF-8"
            raise InputError(f"not one JSON document: {' '.join(cause.split())}") from None


def _record(value: Any) -> dict[str, Any]:
    if not isinstance(value, dict) or "type" not in value:
        raise ValueError("it is no object with a type")
    # Shapely would take a misspelt feature for its geometry, and its properties would be lost.
    members = {key.lower(): member for key, member in value.items()}
    is_feature = GEOMETRY in members or value["type"].lower() == "feature"
    feature = members if is_feature else {GEOMETRY: value}
    record = dict(feature.get("properties") or {})
    if GEOMETRY in record:
        record[_unused(GEOMETRY, "property_", record)] = record.pop(GEOMETRY)
    if feature.get("id") not in (None, record.get("id")):
        record[_unused("id", "feature_", record)] = feature["id"]
    geometry = feature.get(GEOMETRY)
    record[GEOMETRY] = None if geometry is None else _wkb(geometry)
    return record


def _wkb(geometry: Any) -> bytes:
    if not isinstance(geometry, dict) or not isinstance(geometry.get("type"), str):
        raise ValueError("its geometry is no object with a type")
    with np.errstate(invalid="ignore"):
        try:
            return bytes(shapely.geometry.shape(geometry).wkb)
        except (ShapelyError, ValueError, TypeError):
            return bytes(shapely.geometry.shape(_regular(geometry)).wkb)


def _regular(part: Any) -> Any:
    """With just three numbers in each position. NaN stands for those that are missing."""
    if isinstance(part, dict):
        return part | {key: _regular(part[key]) for key in part.keys() & _NESTED}
    if not isinstance(part, list):
        raise ValueError(f"{part!r:.60} is no position")
    if all(isinstance(each, list | dict) for each in part):
        return [_regular(each) for each in part]
    position = [*part, math.nan, math.nan][:3]
    return [math.nan if each in _MISSING else float(each) for each in position]


def _unused(name: str, prefix: str, record: dict[str, Any]) -> str:
    while name in record:
        name = prefix + name
    return name
