"""Snapping and routing on a user's own roads."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import shapely

from pointstamp import InputError
from pointstamp.support.arrays import flags, lengths, lists_of, missing, starts, whole
from pointstamp.warp.fdb.geometries import from_wkb
from pointstamp.warp.geo import routing, snapping
from pointstamp.warp.geo.earth import check_places
from pointstamp.warp.geo.mercator import Floats
from pointstamp.warp.geo.roads import Roads, Spots
from pointstamp.warp.wfl.columns import converted
from pointstamp.warp.wfl.library.areas import paths_of
from pointstamp.warp.wfl.library.points import (
    PATH,
    POINT,
    POINT_TYPE,
    coordinates,
    on_places,
    points_at,
    spread,
)
from pointstamp.warp.wfl.signatures import BOOLEAN, BYTES, FLOAT, TABLE, Function, exactly, fixed
from pointstamp.warp.wfl.types import Opaque

NETWORK = Opaque("a road network")
DEFAULT_REACH = 100
DEFAULT_ACCURACY = 10


@dataclass(frozen=True)
class Network:
    roads: Roads
    ids: pa.Array

    def describe(self, spots: Spots, **more: pa.Array) -> pa.Array:
        columns = {
            "road": self.ids.take(self.roads.road[spots.segment]),
            "point": points_at(*self.roads.position(spots.segment, spots.along)),
            "distance": pa.array(spots.distance),
            **more,
        }
        return pa.StructArray.from_arrays(list(columns.values()), list(columns))


def _network(table: pa.Table) -> Network:
    columns = {name: whole(table[name]) for name in table.column_names}
    if "path" in columns and PATH.accepts(columns["path"].type):
        paths = converted(columns["path"], PATH.target(columns["path"].type))
    elif "geometry" in columns and BYTES.accepts(columns["geometry"].type):
        lines, rows = shapely.get_parts(from_wkb(columns["geometry"]), return_index=True)
        paths = paths_of(pa.array(shapely.to_wkb(lines), pa.binary()))
        columns = {name: column.take(rows) for name, column in columns.items()}
    else:
        raise InputError("each road needs a `path`, which is a list of points, or a `geometry`")
    if "id" not in columns:
        raise InputError("each road needs an `id`")
    one_way = columns.get("one_way", pa.nulls(len(paths)))
    if not BOOLEAN.accepts(one_way.type):
        raise InputError("a road's `one_way` must be true or false")
    sizes, is_one_way = lengths(paths).tolist(), flags(one_way.cast(pa.bool_())).tolist()
    return Network(Roads(*coordinates(paths.flatten()), sizes, is_one_way), columns["id"])


def _spot_type(network: Network, **more: pa.DataType) -> pa.DataType:
    return pa.struct(
        {"road": network.ids.type, "point": POINT_TYPE, "distance": pa.float64(), **more}
    )


@on_places
def _snap(network: Network, lats: Floats, lons: Floats, reach: float = DEFAULT_REACH) -> pa.Array:
    spots = network.roads.nearest(lats, lons, reach)
    return spread(network.describe(spots), spots.place, len(lats))


def _snapped_path_type(network: Network, *_: Any) -> pa.DataType:
    return pa.list_(_spot_type(network, travelled=pa.float64()))


def _snap_path(network: Network, paths: pa.Array, accuracy: float = DEFAULT_ACCURACY) -> pa.Array:
    counts, (lats, lons) = lengths(paths), coordinates(paths.flatten())
    parts = [pa.array([], _snapped_path_type(network).value_type)]
    for start, count in zip(starts(counts), counts, strict=True):
        known = np.flatnonzero(~np.isnan(lats[start : start + count] + lons[start : start + count]))
        check_places(lats[start + known], lons[start + known])
        path = snapping.snap_path(network.roads, lats[start + known], lons[start + known], accuracy)
        travelled = pa.array(path.travelled, mask=np.isnan(path.travelled))
        described = network.describe(path.spots, travelled=travelled)
        parts.append(spread(described, known[path.spots.place], count))
    return lists_of(pa.concat_arrays(parts), counts, missing(paths))


def _route_type(network: Network, *_: Any) -> pa.DataType:
    return pa.struct(
        {"length": pa.float64(), "roads": pa.list_(network.ids.type), "path": pa.list_(POINT_TYPE)}
    )


@on_places
def _route(
    network: Network,
    lats: Floats,
    lons: Floats,
    to_lats: Floats,
    to_lons: Floats,
    reach: float = DEFAULT_REACH,
) -> pa.Array:
    ends = zip(np.column_stack([lats, to_lats]), np.column_stack([lons, to_lons]), strict=True)
    return pa.array([_one_route(network, *each, reach) for each in ends], _route_type(network))


def _one_route(network: Network, lats: Floats, lons: Floats, reach: float) -> dict[str, Any] | None:
    roads = network.roads
    spots = roads.nearest(lats, lons, reach)
    ends = list(zip(spots.segment.tolist(), spots.along.tolist(), strict=True))
    found = routing.route(roads, *ends) if len(ends) == 2 else None
    if found is None:
        return None
    source, target = np.column_stack(roads.position(spots.segment, spots.along))
    path = [
        {"lat": lat, "lon": lon} for lat, lon in (source, *roads.junctions[found.junctions], target)
    ]
    ids = [network.ids[road].as_py() for road in found.roads]
    return {"length": found.length, "roads": ids, "path": path}


_ROADS, _METRES = fixed(exactly(NETWORK)), fixed(FLOAT)

FUNCTIONS = [
    Function("roads", (TABLE,), NETWORK, _network),
    Function(
        "snap", (_ROADS, POINT, _METRES), lambda roads, *_: _spot_type(roads), _snap, optional=1
    ),
    Function("snap_path", (_ROADS, PATH, _METRES), _snapped_path_type, _snap_path, optional=1),
    Function("route", (_ROADS, POINT, POINT, _METRES), _route_type, _route, optional=1),
]
