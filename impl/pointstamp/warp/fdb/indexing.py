"""Building indices: the keys that each kind gives to a row."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import shapely
from pyroaring import BitMap

from pointstamp.warp.fdb import places
from pointstamp.warp.fdb.bins import Bins
from pointstamp.warp.fdb.cells import covering_cells, key_ranges
from pointstamp.warp.fdb.columns import Elements
from pointstamp.warp.fdb.comparisons import comparable
from pointstamp.warp.fdb.declarations import Index
from pointstamp.warp.fdb.fields import Fields
from pointstamp.warp.fdb.sharding import hashes
from pointstamp.warp.fdb.words import split_words
from pointstamp.warp.geo.mercator import Floats, are_possible, cell_keys

_MOST_ROWS_PER_BIN = {"range": 512, "location": 256}
_FEWEST_BINS = 64


def build(index: Index, batch: pa.RecordBatch, fields: Fields) -> Bins:
    if index.kind == "area":
        stored = places.areas(fields.place(index.field), batch)
        cells, owners = covering_cells(stored.outlines())
        bins = Bins.of(pa.array(cells), stored.rows[owners])
        firsts, lasts = key_ranges(bins.lows.to_numpy())
        return Bins(pa.array(firsts), pa.array(lasts), bins.bitmaps)
    keys = _keys(index, batch, fields)
    size = min(_MOST_ROWS_PER_BIN.get(index.kind, 1), len(keys.values) // _FEWEST_BINS + 1)
    return Bins.of(keys.values, keys.row_numbers(), size)


def extent(bins: Bins, part: int) -> Bins:
    """One bin for a whole part. Such bins make the index by which shards are pruned."""
    if not len(bins.lows):
        return bins
    low = bins.lows.take(pc.bottom_k_unstable(bins.lows, 1))
    high = bins.highs.take(pc.top_k_unstable(bins.highs, 1))
    return Bins(low, high, pa.array([BitMap([part]).serialize()], pa.large_binary()))


def cluster_keys(index: Index, batch: pa.RecordBatch, fields: Fields) -> Floats:
    """A number for each row, such that rows which are found together are close."""
    if index.kind == "area":
        shapes, rows, _ = places.areas(fields.place(index.field), batch)
        west, south, east, north = np.nan_to_num(shapely.bounds(shapes)).T
        keys = Elements(pa.array(cell_keys((south + north) / 2, (west + east) / 2)), rows)
    else:
        keys = _keys(index, batch, fields)
    if pa.types.is_integer(keys.values.type) or pa.types.is_floating(keys.values.type):
        numbers = keys.values.to_numpy(zero_copy_only=False)
    else:
        numbers = hashes(keys.values)
    result = np.full(batch.num_rows, np.inf)
    result[keys.row_numbers()[::-1]] = numbers[::-1]
    return np.nan_to_num(result, nan=np.inf)


def has_many_keys(index: Index, fields: Fields) -> bool:
    """If a row may have several, no order puts all the rows of a key together."""
    if index.kind in ("location", "area"):
        return any(column.is_repeated for column in fields.place(index.field).columns)
    return index.kind == "text" or fields.value(index.field).is_repeated


def _keys(index: Index, batch: pa.RecordBatch, fields: Fields) -> Elements:
    if index.kind == "location":
        lats, lons, rows = places.locations(fields.place(index.field), batch)
        possible = are_possible(lats, lons)
        return Elements(pa.array(cell_keys(lats[possible], lons[possible])), rows[possible])
    found = fields.value(index.field).elements(batch)
    if index.kind == "text":
        words = split_words(found.values)
        return Elements(words.values, found.row_numbers()[words.row_numbers()])
    return Elements(comparable(found.values), found.rows)
