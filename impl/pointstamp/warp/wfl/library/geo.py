"""Places and areas."""

import pyarrow as pa

from pointstamp.warp.geo.areas import Area, rect
from pointstamp.warp.wfl.rowwise import row_by_row
from pointstamp.warp.wfl.signatures import FLOAT, Function, Kind, exactly, fixed
from pointstamp.warp.wfl.types import AREA, is_record

POINT = Kind(
    "a point",
    lambda type_: is_record(type_) and {"lat", "lon"} <= {field.name for field in type_},
    pa.struct({"lat": pa.float64(), "lon": pa.float64()}),
)


def _is_in(points: pa.StructArray, area: Area) -> pa.Array:
    lat, lon = (each.to_numpy(zero_copy_only=False) for each in points.flatten())
    return pa.array(area.covers(lat, lon))


FUNCTIONS = [
    Function("rect", (FLOAT,) * 4, AREA, row_by_row(rect, AREA)),
    Function("in", (POINT, fixed(exactly(AREA))), pa.bool_(), _is_in),
]
