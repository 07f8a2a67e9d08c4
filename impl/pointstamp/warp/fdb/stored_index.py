"""An index in its file. The keys are kept, but bitmaps are most of it, and a query needs few."""

from pathlib import Path

import numpy as np
import pyarrow as pa
from pyroaring import BitMap

from pointstamp.support.arrays import Mask
from pointstamp.warp.fdb.bins import Bins
from pointstamp.warp.fdb.stored_files import MappedFile, Span, cached


class StoredIndex:
    def __init__(self, path: Path, expected: str) -> None:
        self._file, self._whole = MappedFile(path), Span(0, None, expected)
        (data,) = self._file.read([self._whole])
        bins = Bins.from_bytes(data)
        # Copies, so that the file does not stay mapped.
        self.lows, self.highs = pa.concat_arrays([bins.lows]), pa.concat_arrays([bins.highs])
        self._edges = np.zeros(1, np.int64)
        """Where each bitmap begins in the file, and where the last ends."""
        if len(bins.bitmaps):
            _, offsets, bitmaps = bins.bitmaps.buffers()
            start = bitmaps.address - pa.py_buffer(data).address
            self._edges = start + np.frombuffer(offsets, np.int64, len(bins.bitmaps) + 1)

    @staticmethod
    def load(file: str, expected: str) -> "StoredIndex":
        def load() -> tuple[StoredIndex, int]:
            index = StoredIndex(Path(file), expected)
            return index, index.lows.nbytes + index.highs.nbytes + index._edges.nbytes

        return cached(file, load)

    def rows_in(self, chosen: Mask) -> BitMap:
        (bins,) = chosen.nonzero()
        if not len(bins):
            return BitMap()
        ranges = zip(self._edges[bins].tolist(), self._edges[bins + 1].tolist(), strict=True)
        bitmaps = [BitMap.deserialize(each) for each in self._file.copied(self._whole, ranges)]
        return BitMap.union(*bitmaps) if len(bitmaps) > 1 else bitmaps[0]
