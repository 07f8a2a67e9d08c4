"""A road network: straight segments between junctions, and the segments near a place."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import TYPE_CHECKING

import numpy as np
import scipy  # Its parts are loaded only when they are used.
from numpy.typing import NDArray

from pointstamp import InputError
from pointstamp.warp.geo.earth import check_places, in_space, measure, travel
from pointstamp.warp.geo.mercator import Floats, Integers

if TYPE_CHECKING:
    import networkx as nx

MAX_REACH = 5000
"""In metres: how far from a place a road may be looked for."""

_PIECE = 50
"""In metres. Segments are cut into pieces so short that they are straight in space."""
_PLACES_AT_ONCE = 512


@dataclass(frozen=True)
class Spots:
    """Points on segments, each the nearest of its segment to one of some places."""

    place: Integers
    segment: Integers
    along: Floats
    """In metres from the segment's start."""
    distance: Floats

    def take(self, rows: NDArray[np.integer] | NDArray[np.bool_]) -> "Spots":
        return Spots(self.place[rows], self.segment[rows], self.along[rows], self.distance[rows])

    @property
    def ranks(self) -> Integers:
        """0 for each place's first spot, 1 for its second, and so on."""
        return np.arange(len(self.place)) - np.searchsorted(self.place, self.place)


class Roads:
    """Roads are numbered from 0. They meet wherever they have a point with the same coordinates."""

    def __init__(
        self, lats: Floats, lons: Floats, sizes: Sequence[int], one_way: Sequence[bool]
    ) -> None:
        """The points of all the roads in turn, and how many each road has."""
        check_places(lats, lons)
        road_of_point = np.repeat(np.arange(len(sizes)), sizes)
        self.junctions, junction_of_point = np.unique(
            np.column_stack([lats, np.where(lons == -180, 180, lons)]), axis=0, return_inverse=True
        )
        junction_of_point = junction_of_point.reshape(-1)
        is_segment = (np.diff(road_of_point) == 0) & (np.diff(junction_of_point) != 0)
        first = np.flatnonzero(is_segment)
        if not len(first):
            raise InputError("there are no roads: each needs a path of at least two places")
        self.road: Integers = road_of_point[first]
        self.start: Integers = junction_of_point[first]
        self.end: Integers = junction_of_point[first + 1]
        self.is_one_way: NDArray[np.bool_] = np.asarray(one_way, bool)[self.road]
        self.length, self._bearing = measure(
            lats[first], lons[first], lats[first + 1], lons[first + 1]
        )

    def __getstate__(self) -> dict[str, object]:
        """The indices are larger than the roads, so each process builds its own."""
        return {key: value for key, value in vars(self).items() if isinstance(value, np.ndarray)}

    @cached_property
    def graph(self) -> "nx.DiGraph[int]":
        """The junctions. An edge has the `length` and the number of its `segment`."""
        import networkx as nx  # Only now, since it costs each worker 20 MB.

        graph: nx.DiGraph[int] = nx.DiGraph()
        segments = zip(self.start.tolist(), self.end.tolist(), self.length.tolist(), strict=True)
        for segment, (start, end, length) in enumerate(segments):
            graph.add_edge(start, end, length=length, segment=segment)
            if not self.is_one_way[segment]:
                graph.add_edge(end, start, length=length, segment=segment)
        return graph

    @cached_property
    def matrix(self) -> "scipy.sparse.csr_matrix":
        """The graph's lengths, from a row's junction to a column's."""
        back = ~self.is_one_way
        legs = np.hstack([[self.start, self.end], [self.end[back], self.start[back]]])
        # Roads may share a segment, whose lengths the matrix would add up.
        (starts, ends), firsts = np.unique(legs, axis=1, return_index=True)
        lengths = np.append(self.length, self.length[back])[firsts]
        return scipy.sparse.csr_matrix((lengths, (starts, ends)), shape=(len(self.junctions),) * 2)

    def position(self, segments: Integers, along: Floats) -> tuple[Floats, Floats]:
        lats, lons = self.junctions[self.start[segments]].T
        return travel(lats, lons, self._bearing[segments], along)[:2]

    def near(self, lats: Floats, lons: Floats, reach: float, most: int) -> Spots:
        """A spot on each of the `most` nearest segments in reach, by place and then by distance."""
        if not 0 < reach <= MAX_REACH:
            raise InputError(f"roads are looked for within 0 to {MAX_REACH:,} m, not {reach:g}")
        places = in_space(lats, lons)
        radii = np.full(len(places), reach, np.float64)
        if most == 1:
            # The nearest segment is no further off than the nearest middle of a piece.
            radii = np.minimum(radii, self._pieces.middles.query(places)[0])
        found = []
        for rows in np.array_split(np.arange(len(places)), len(places) // _PLACES_AT_ONCE + 1):
            spots = self._pieces.spots(places, rows, radii[rows])
            spots = spots.take(spots.distance <= reach)
            spots = spots.take(np.lexsort((spots.segment, spots.distance, spots.place)))
            _, firsts = np.unique(spots.place * len(self.road) + spots.segment, return_index=True)
            spots = spots.take(np.sort(firsts))
            spots = spots.take(spots.ranks < most)
            found.append((spots.place, spots.segment, spots.along, spots.distance))
        return Spots(*map(np.concatenate, zip(*found, strict=True)))

    def nearest(self, lats: Floats, lons: Floats, reach: float) -> Spots:
        """One spot for each place that has any."""
        return self.near(lats, lons, reach, most=1)

    @cached_property
    def _pieces(self) -> "_Pieces":
        return _Pieces(self)


class _Pieces:
    def __init__(self, roads: Roads) -> None:
        counts = np.maximum(1, np.ceil(roads.length / _PIECE).astype(np.int64))
        self._segment = np.repeat(np.arange(len(counts)), counts)
        ranks = np.arange(len(self._segment)) - np.repeat(np.cumsum(counts) - counts, counts)
        self._length = (roads.length / counts)[self._segment]
        self._along = ranks * self._length
        self._start = in_space(*roads.position(self._segment, self._along))
        self._way = in_space(*roads.position(self._segment, self._along + self._length))
        self._way -= self._start
        self.middles = scipy.spatial.KDTree(self._start + self._way / 2)

    def spots(self, places: Floats, rows: Integers, radii: Floats) -> Spots:
        """One on each piece that may come within its radius of one of these rows' places."""
        pieces = self.middles.query_ball_point(places[rows], radii + _PIECE / 2)
        place = np.repeat(rows, np.fromiter(map(len, pieces), np.int64))
        piece = np.fromiter(chain.from_iterable(pieces), np.int64)
        offset, way = places[place] - self._start[piece], self._way[piece]
        squares = np.maximum(np.einsum("ij,ij->i", way, way), 1e-12)
        share = np.clip(np.einsum("ij,ij->i", offset, way) / squares, 0, 1)
        distance = np.linalg.norm(offset - share[:, None] * way, axis=1)
        along = self._along[piece] + share * self._length[piece]
        return Spots(place, self._segment[piece], along, distance)
