"""One worker's part of a graph, arranged for computing. Keyed state is enough to rebuild it."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import pyarrow as pa

import pointstamp as ps
from pointstamp.graph.arrays import Array, Places, joined, to_numpy
from pointstamp.graph.index import Index


class Shard:
    """Vertices have places from 0, and the edges are sorted by the place of their source."""

    def __init__(self, values: Sequence[pa.RecordBatch], edges: Sequence[pa.RecordBatch]) -> None:
        """A vertex may have several rows in `values`, of which the last counts."""
        nodes = joined(values, "node")
        self.vertices = Index(nodes)
        latest = np.zeros(len(self.vertices), np.intp)
        np.maximum.at(latest, self.vertices.find(nodes), np.arange(len(nodes)))
        names = values[0].schema.names[1:]
        self.values = {name: _numbers(values, name)[latest] for name in names}
        self.rows_stored = len(nodes)

        sources = self.vertices.find(joined(edges, "src")) if edges else np.empty(0, np.intp)
        self.degrees = np.bincount(sources, minlength=len(self.vertices))
        self._starts = np.cumsum(self.degrees) - self.degrees
        # Sorting numbers is several times as fast as `argsort`, so each carries its position.
        self._order = np.sort(sources << 32 | np.arange(len(sources))) & 0xFFFFFFFF
        self._edges = edges
        self._columns: dict[str, Array] = {}

    def edge_column(self, name: str) -> Array:
        if not self._edges:
            return self.vertices.ids[:0] if name == "dst" else np.empty(0)
        if name not in self._columns:
            if name not in self._edges[0].schema.names:
                raise ps.JobError(f"{name!r} is not among the graph's edge_values")
            self._columns[name] = _numbers(self._edges, name)[self._order]
        return self._columns[name]

    def edges_from(self, places: Places) -> Places | slice:
        """The positions of the edges that leave some vertices, which come in rising order."""
        if len(places) == len(self.vertices):
            return slice(None)
        degrees = self.degrees[places]
        skipped = self._starts[places] - (degrees.cumsum() - degrees)
        shifts: Places = skipped.repeat(degrees)
        return shifts + np.arange(len(shifts))

    @cached_property
    def targets(self) -> tuple[Index, Places]:
        """The vertices that edges lead to, on any worker, and each edge's place among them."""
        ends = joined(self._edges, "dst")
        index = Index(ends)
        return index, index.find(ends)[self._order]


def _numbers(batches: Sequence[pa.RecordBatch], name: str) -> Array:
    return np.concatenate([to_numpy(batch.column(name)) for batch in batches])
