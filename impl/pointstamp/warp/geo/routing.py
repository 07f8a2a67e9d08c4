"""Shortest routes between spots on roads."""

import math
from dataclasses import dataclass
from itertools import groupby, pairwise, product
from weakref import WeakKeyDictionary

import numpy as np

from pointstamp.warp.geo.mercator import Floats, Integers
from pointstamp.warp.geo.roads import Roads

_AT_JUNCTION = 1e-3
"""In metres. A spot this near a junction is at it, and may leave it by any road."""
_DISTANCES_KEPT = 4_000_000
_ORIGINS_AT_ONCE = 64


@dataclass(frozen=True)
class Route:
    length: float
    roads: list[int]
    junctions: list[int]


def route(roads: Roads, source: tuple[int, float], target: tuple[int, float]) -> Route | None:
    """Each end is a segment, and a distance along it."""
    import networkx as nx

    segments, alongs = np.array([source[0], target[0]]), np.array([source[1], target[1]])
    ends, to_leave, to_enter = ways_to_ends(roads, segments, alongs)
    direct = along_one_segment(roads, segments[0], alongs[0], segments[1], alongs[1])
    best = Route(float(direct), [int(roads.road[source[0]])], [])
    for way_out, way_in in product(range(2), repeat=2):
        on_segments = float(to_leave[0, way_out] + to_enter[1, way_in])
        if on_segments >= best.length:
            continue
        try:
            between, junctions = nx.bidirectional_dijkstra(
                roads.graph, int(ends[0, way_out]), int(ends[1, way_in]), "length"
            )
        except nx.NetworkXNoPath:
            continue
        if on_segments + between < best.length:
            passed = [roads.graph.edges[leg]["segment"] for leg in pairwise(junctions)]
            passed = [source[0]] * bool(to_leave[0, way_out] > _AT_JUNCTION) + passed
            passed += [target[0]] * bool(to_enter[1, way_in] > _AT_JUNCTION)
            numbers = [number for number, _ in groupby(roads.road[passed].tolist())]
            best = Route(on_segments + between, numbers, junctions)
    return best if math.isfinite(best.length) else None


def ways_to_ends(roads: Roads, segment: Integers, along: Floats) -> tuple[Integers, Floats, Floats]:
    """The two junctions of each spot's segment, how far it is to each, and how far from each."""
    ends = np.stack([roads.start[segment], roads.end[segment]], axis=-1)
    rest = roads.length[segment] - along
    back_to_start, back_from_end = (_unless_forbidden(roads, segment, way) for way in (along, rest))
    return ends, np.stack([back_to_start, rest], -1), np.stack([along, back_from_end], -1)


def along_one_segment(
    roads: Roads, segment: Integers, along: Floats, to_segment: Integers, to_along: Floats
) -> Floats:
    """Infinite between spots on different segments."""
    way = np.where(
        to_along >= along, to_along - along, _unless_forbidden(roads, segment, along - to_along)
    )
    return np.where(segment == to_segment, way, np.inf)


def distances_among(roads: Roads, junctions: Integers, limit: float) -> Floats:
    """Between these ascending junctions. A route longer than `limit` may be given as infinite."""
    rounded = 2.0 ** math.ceil(math.log2(max(limit, 1)))  # So that the cache is of use.
    surroundings = _surroundings.setdefault(roads, _Surroundings())
    table = np.full((len(junctions), len(junctions)), np.inf)
    for start in range(0, len(junctions), _ORIGINS_AT_ONCE):
        origins = junctions[start : start + _ORIGINS_AT_ONCE].tolist()
        found = surroundings.of(roads, origins, rounded)
        reached, lengths = map(np.concatenate, zip(*found, strict=True))
        rows = start + np.repeat(np.arange(len(found)), [len(each) for each, _ in found])
        columns = np.minimum(np.searchsorted(junctions, reached), len(junctions) - 1)
        is_wanted = junctions[columns] == reached
        table[rows[is_wanted], columns[is_wanted]] = lengths[is_wanted]
    return table


def _unless_forbidden(roads: Roads, segment: Integers, backwards: Floats) -> Floats:
    return np.where(roads.is_one_way[segment] & (backwards > _AT_JUNCTION), np.inf, backwards)


class _Surroundings:
    """The junctions near each junction, and the way to them. When full, it forgets them all."""

    def __init__(self) -> None:
        self._known: dict[tuple[int, float], tuple[Integers, Floats]] = {}
        self._distances = 0

    def of(self, roads: Roads, origins: list[int], limit: float) -> list[tuple[Integers, Floats]]:
        from scipy.sparse.csgraph import dijkstra

        if self._distances > _DISTANCES_KEPT:
            self._known, self._distances = {}, 0
        known = self._known
        if new := [origin for origin in origins if (origin, limit) not in known]:
            # A search costs as much as its graph is large, so one for them all cuts that down.
            from_any = dijkstra(roads.matrix, indices=new, limit=limit, min_only=True)
            near = np.flatnonzero(np.isfinite(from_any))
            district = roads.matrix[near][:, near]
            table = dijkstra(district, indices=np.searchsorted(near, new), limit=limit)
            for origin, lengths in zip(new, table, strict=True):
                reached = np.flatnonzero(np.isfinite(lengths))
                known[origin, limit] = near[reached], lengths[reached]
                self._distances += len(reached)
        return [known[origin, limit] for origin in origins]


_surroundings: WeakKeyDictionary[Roads, _Surroundings] = WeakKeyDictionary()
