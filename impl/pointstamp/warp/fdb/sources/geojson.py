"""GeoJSON: a feature becomes a record of its properties, with its geometry as WKB."""

import codecs
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import ijson
import shapely.geometry
from shapely.errors import ShapelyError

from pointstamp import InputError
from pointstamp.warp.fdb.sources.source import opened

GEOMETRY = "geometry"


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
    record[GEOMETRY] = None if geometry is None else shapely.geometry.shape(geometry).wkb
    return record


def _unused(name: str, prefix: str, record: dict[str, Any]) -> str:
    while name in record:
        name = prefix + name
    return name
