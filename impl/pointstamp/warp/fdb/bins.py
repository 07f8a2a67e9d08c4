"""Every index is a list of bins: a closed range of keys, and the rows that have a key in it."""

from array import array
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyroaring import BitMap

from pointstamp.support.arrays import flags
from pointstamp.support.ipc import pack, unpack
from pointstamp.warp.fdb.comparisons import are_present
from pointstamp.warp.geo.mercator import Integers


@dataclass(frozen=True)
class Bins:
    lows: pa.Array
    highs: pa.Array
    bitmaps: pa.Array
    """Each is serialized."""

    @staticmethod
    def of(keys: pa.Array, rows: Integers, rows_per_bin: int = 1) -> "Bins":
        """Equal keys share a bin, and a bin is cut at the first new key past its size."""
        present = are_present(keys)
        if present.false_count:
            keys, rows = keys.filter(present), rows[flags(present)]
        if not len(keys):
            return Bins(keys, keys, pa.array([], pa.large_binary()))
        order = pc.sort_indices(keys)
        keys, rows = keys.take(order), rows.astype(np.uint32)[order.to_numpy()]
        starts = np.append(0, np.flatnonzero(flags(pc.not_equal(keys[1:], keys[:-1]))) + 1)
        if len(starts) * rows_per_bin > len(keys):
            starts = starts[np.diff(starts // rows_per_bin, prepend=-1) > 0]
        edges = np.append(starts, len(keys))
        numbers = array("I", rows.tobytes())
        bitmaps = [BitMap(numbers[a:b]).serialize() for a, b in pairwise(edges.tolist())]
        return Bins(
            keys.take(starts), keys.take(edges[1:] - 1), pa.array(bitmaps, pa.large_binary())
        )

    @staticmethod
    def from_bytes(data: memoryview) -> "Bins":
        return Bins(*unpack(data).columns)

    def to_bytes(self) -> bytes:
        return pack(pa.record_batch([self.lows, self.highs, self.bitmaps], ["low", "high", "rows"]))
