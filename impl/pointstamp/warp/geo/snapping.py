"""Snapping a noisy path to roads, as the likeliest states of a hidden Markov model.

The model is Newson and Krumm's: a reading's error is Gaussian, and between two readings the way
by road is about as long as the straight line. Costs are negative logarithms of likelihoods.
"""

import math
from dataclasses import dataclass
from itertools import product

import numpy as np

from pointstamp import InputError
from pointstamp.warp.geo.earth import measure
from pointstamp.warp.geo.mercator import Floats, Integers
from pointstamp.warp.geo.roads import Roads, Spots
from pointstamp.warp.geo.routing import along_one_segment, distances_among, ways_to_ends

REACH_IN_ACCURACIES = 5
MAX_ACCURACY = 200
LONGEST_STEP = 2000
"""In metres. Readings that are further apart are snapped with no regard to each other."""

_CANDIDATES = 8
_STEPS_AT_ONCE = 128
_COST_OF_CHANGING_ROADS = 3
"""Without it, a path would dip into a side street whenever a reading strays there."""
_LONGEST_DETOUR_IN_ACCURACIES = 30


@dataclass(frozen=True)
class SnappedPath:
    spots: Spots
    """One for each reading that has a road in reach."""
    travelled: Floats
    """By road, from the spot before. NaN where the path begins, or begins again after a break."""


def snap_path(roads: Roads, lats: Floats, lons: Floats, accuracy: float) -> SnappedPath:
    """`accuracy` is the standard deviation of a reading's error, in metres."""
    if not 0 < accuracy <= MAX_ACCURACY:
        raise InputError(f"an accuracy must be above 0 and at most {MAX_ACCURACY} m")
    spots = roads.near(lats, lons, REACH_IN_ACCURACIES * accuracy, _CANDIDATES)
    readings, first_spots, counts = np.unique(spots.place, return_index=True, return_counts=True)
    if not len(readings):
        return SnappedPath(spots, np.empty(0))
    # A reading with fewer candidates repeats its last.
    candidates = first_spots[:, None] + np.minimum(np.arange(_CANDIDATES), counts[:, None] - 1)
    before, after = readings[:-1], readings[1:]
    straight = measure(lats[before], lons[before], lats[after], lons[after])[0]
    longest = 2 * straight + _LONGEST_DETOUR_IN_ACCURACIES * accuracy
    by_road = _ways_between(roads, spots, candidates, np.where(straight > LONGEST_STEP, 0, longest))
    misfit = 0.5 * (spots.distance[candidates] / accuracy) ** 2
    detours = np.abs(by_road - straight[:, None, None]) / accuracy
    road = roads.road[spots.segment[candidates]]
    changes = road[:-1, :, None] != road[1:, None, :]
    chosen = _cheapest_states(misfit, detours + _COST_OF_CHANGING_ROADS * changes)
    travelled = np.append(np.inf, by_road[np.arange(len(by_road)), chosen[:-1], chosen[1:]])
    return SnappedPath(
        spots.take(candidates[np.arange(len(chosen)), chosen]),
        np.where(np.isfinite(travelled), travelled, np.nan),
    )


def _ways_between(roads: Roads, spots: Spots, candidates: Integers, longest: Floats) -> Floats:
    """For each step, the length by road from each candidate to each of the next reading."""
    ways = np.empty((len(longest), _CANDIDATES, _CANDIDATES))
    for start in range(0, len(longest), _STEPS_AT_ONCE):
        steps = slice(start, start + _STEPS_AT_ONCE)
        rows = candidates[start : start + _STEPS_AT_ONCE + 1]
        ways[steps] = _ways(roads, spots.segment[rows], spots.along[rows], longest[steps].max())
    return np.where(ways < longest[:, None, None], ways, np.inf)


def _ways(roads: Roads, segment: Integers, along: Floats, limit: float) -> Floats:
    ends, to_leave, to_enter = ways_to_ends(roads, segment, along)
    junctions, numbers = np.unique(ends, return_inverse=True)
    numbers = numbers.reshape(ends.shape)
    between = distances_among(roads, junctions, limit)
    # The axes are: step, candidate before, candidate after.
    before, after = np.s_[:-1, :, None], np.s_[1:, None, :]
    shortest = along_one_segment(
        roads, segment[before], along[before], segment[after], along[after]
    )
    for way_out, way_in in product(range(2), repeat=2):
        leaving, entering = (*before, way_out), (*after, way_in)
        way = to_leave[leaving] + between[numbers[leaving], numbers[entering]] + to_enter[entering]
        shortest = np.minimum(shortest, way)
    return shortest


def _cheapest_states(state_costs: Floats, step_costs: Floats) -> Integers:
    """Viterbi's algorithm. Where no step is possible, the path breaks and begins again."""
    costs = state_costs.copy()
    for step, costs_of_step in enumerate(step_costs):
        arrivals = np.minimum.reduce(costs[step, :, None] + costs_of_step)
        if min(arrivals.tolist()) < math.inf:
            costs[step + 1] += arrivals
    through = costs[:-1, :, None] + step_costs
    best_before = through.argmin(axis=1)
    breaks = np.flatnonzero(np.isinf(through).all(axis=(1, 2)))
    best_before[breaks] = costs[breaks].argmin(axis=1)[:, None]
    states = [int(costs[-1].argmin())]
    for choices in reversed(best_before.tolist()):
        states.append(choices[states[-1]])
    return np.array(states[::-1])
