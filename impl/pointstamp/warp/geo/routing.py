"""Shortest routes between spots on roads."""

import math
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby, pairwise, product

import networkx as nx
import numpy as np

from pointstamp.warp.geo.mercator import Floats, Integers
from pointstamp.warp.geo.roads import Roads

_AT_JUNCTION = 1e-3
"""In metres. A spot this near a junction is at it, and may leave it by any road."""


@dataclass(frozen=True)
class Route:
    length: float
    roads: list[int]
    junctions: list[int]


def route(roads: Roads, source: tuple[int, float], target: tuple[int, float]) -> Route | None:
    """Each end is a segment, and a distance along it."""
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
    """From each junction to each. A route that is longer than `limit` may be given as infinite."""
    rounded = 2.0 ** math.ceil(math.log2(max(limit, 1)))  # So that the cache is of use.
    table = np.full((len(junctions), len(junctions)), np.inf)
    for row, junction in zip(table, junctions.tolist(), strict=True):
        reached, lengths = _reached_from(roads, junction, rounded)
        columns = np.minimum(np.searchsorted(reached, junctions), len(reached) - 1)
        is_reached = reached[columns] == junctions
        row[is_reached] = lengths[columns[is_reached]]
    return table


def _unless_forbidden(roads: Roads, segment: Integers, backwards: Floats) -> Floats:
    return np.where(roads.is_one_way[segment] & (backwards > _AT_JUNCTION), np.inf, backwards)


@lru_cache(maxsize=10_000)
def _reached_from(roads: Roads, junction: int, limit: float) -> tuple[Integers, Floats]:
    lengths = nx.single_source_dijkstra_path_length(roads.graph, junction, limit, "length")
    reached = sorted(lengths)
    return np.array(reached), np.array([lengths[each] for each in reached], np.float64)
