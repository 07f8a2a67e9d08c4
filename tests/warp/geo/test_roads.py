"""Roads are held to Shapely in a flat projection, SciPy's shortest paths, and known journeys."""

import pickle
import tracemalloc
from itertools import pairwise

import numpy as np
import pytest
import shapely
from pyproj import Proj
from scipy.sparse.csgraph import floyd_warshall

from pointstamp import InputError
from pointstamp.warp.geo.places import NO_PLACE, Places
from pointstamp.warp.geo.roads import Roads
from pointstamp.warp.geo.routing import distances_among, route
from pointstamp.warp.geo.snapping import snap_path

CENTRES = [(41.9, -87.6), (-16.8, 179.999), (89.999, 0)]


class Town:
    """Roads given in metres from a centre."""

    def __init__(self, paths, centre=CENTRES[0], one_way=()):
        self.paths = paths
        self.flat = Proj(proj="aeqd", lat_0=centre[0], lon_0=centre[1], ellps="WGS84")
        points = [point for path in paths for point in path]
        flags = [number in one_way for number in range(len(paths))]
        self.roads = Roads(*self.degrees(points), [len(path) for path in paths], flags)

    def degrees(self, points):
        lons, lats = self.flat(*np.array(points, float).reshape(-1, 2).T, inverse=True)
        return np.asarray(lats), np.asarray(lons)

    def route(self, source, target):
        spots = self.roads.nearest(*self.degrees([source, target]), 100)
        return route(self.roads, *zip(spots.segment, spots.along, strict=True))

    def snap(self, points, accuracy=10):
        snapped = snap_path(self.roads, *self.degrees(points), accuracy)
        return snapped, self.roads.road[snapped.spots.segment].tolist()


def grid(side, block):
    corners = [(x * block, y * block) for x in range(side) for y in range(side)]
    pairs = [(a, (a[0] + dx, a[1] + dy)) for a in corners for dx, dy in [(block, 0), (0, block)]]
    return corners, [pair for pair in pairs if pair[1] in corners]


@pytest.mark.parametrize("centre", CENTRES)
def test_the_nearest_road_is_the_one_that_shapely_finds(centre):
    random = np.random.default_rng(1)
    town = Town(random.uniform(-800, 800, (12, 3, 2)).tolist(), centre)
    points = random.uniform(-1200, 1200, (300, 2))
    table = shapely.distance(shapely.points(points)[:, None], shapely.linestrings(town.paths))
    roads = pickle.loads(pickle.dumps(town.roads))
    spots = roads.nearest(*town.degrees(points), 300)
    assert spots.place.tolist() == np.flatnonzero(table.min(axis=1) <= 300).tolist()
    assert spots.distance == pytest.approx(table.min(axis=1)[spots.place], abs=0.01)
    assert (roads.road[spots.segment] == table.argmin(axis=1)[spots.place]).all()
    lats, lons = roads.position(spots.segment, spots.along)
    gaps = np.column_stack(town.flat(lons, lats)) - points[spots.place]
    assert np.hypot(*gaps.T) == pytest.approx(spots.distance, abs=0.01)


def test_routes_obey_one_way_streets_and_are_as_short_as_scipys():
    corners, streets = grid(4, 100)
    one_way = set(np.random.default_rng(2).choice(len(streets), 14, replace=False).tolist())
    lengths = np.zeros((len(corners), len(corners)))
    for number, (start, end) in enumerate(streets):
        lengths[corners.index(start), corners.index(end)] = 100
        lengths[corners.index(end), corners.index(start)] = 0 if number in one_way else 100
    town, shortest = Town(streets, one_way=one_way), floyd_warshall(lengths)
    assert np.isinf(shortest).any()
    for (source, target), expected in np.ndenumerate(shortest):
        found = town.route(corners[source], corners[target])
        assert (found.length if found else np.inf) == pytest.approx(expected, abs=0.01)
        if found and source != target:
            assert len(found.roads) == expected / 100


@pytest.mark.parametrize("kept", [0, 10**6])
def test_distances_among_junctions_are_those_of_the_grid(monkeypatch, kept):
    monkeypatch.setattr("pointstamp.warp.geo.routing._DISTANCES_KEPT", kept)
    _, streets = grid(12, 100)
    town = Town(streets + streets[:50])
    junctions = np.arange(0, 144, 2)
    corners = np.column_stack(town.flat(*town.roads.junctions[junctions].T[::-1]))
    expected = np.abs(corners[:, None] - corners).sum(axis=2)
    for _ in range(2):
        found = distances_among(town.roads, junctions, 450)
        assert found[expected < 450] == pytest.approx(expected[expected < 450], abs=0.01)
        assert (found > expected - 0.01).all()


def test_points_far_from_a_town_are_not_paired_with_all_its_roads():
    town = Town(grid(20, 50)[1])
    readings = town.degrees([(-900, y / 4) for y in range(4000)])
    tracemalloc.start()
    try:
        spots = town.roads.nearest(*readings, 5000)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert len(spots.place) == 4000
    assert peak < 30 * 2**20


def test_a_route_goes_round_the_block_to_get_back_along_a_one_way_street():
    town = Town([[(0, 0), (100, 0)], [(100, 0), (100, 50), (0, 50), (0, 0)]], one_way={0})
    ahead, back = town.route((20, 1), (70, 1)), town.route((70, 1), (20, 1))
    assert (round(ahead.length), ahead.roads) == (50, [0])
    assert (round(back.length), back.roads) == (250, [0, 1, 0])


@pytest.mark.parametrize("centre", CENTRES)
def test_a_path_stays_on_its_road_though_a_reading_is_nearer_to_another(centre):
    town = Town([[(0, 0), (500, 0)], [(0, 20), (500, 20)]], centre)
    snapped, roads = town.snap([(50, 1), (100, -2), (150, 14), (200, 2), (250, 0)])
    assert roads == [0] * 5
    assert snapped.travelled == pytest.approx([np.nan, 50, 50, 50, 50], abs=0.01, nan_ok=True)


@pytest.mark.parametrize("seed", range(4))
def test_a_long_noisy_journey_is_snapped_better_than_point_by_point(seed):
    random = np.random.default_rng(seed)
    _, streets = grid(12, 80)
    turns = [(80 * ((n + 1) // 2), 80 * (n // 2)) for n in range(23)]
    shares = np.linspace(0.05, 0.95, 8)
    truth = [streets.index(leg) for leg in pairwise(turns) for _ in shares]
    points = [np.add(a, s * np.subtract(b, a)) for a, b in pairwise(turns) for s in shares]
    points += random.normal(0, 10, (len(points), 2))
    town = Town(streets)
    _, roads = town.snap(points)
    nearest = town.roads.road[town.roads.nearest(*town.degrees(points), 50).segment]
    assert 4 * len(set(roads) - set(truth)) < len(set(nearest.tolist()) - set(truth))


def test_a_path_leaves_out_readings_far_from_roads_and_breaks_where_roads_do():
    town = Town([[(0, 0), (100, 0)], [(300, 0), (400, 0)]])
    snapped, roads = town.snap([(10, 0), (50, 900), (90, 0), (310, 0), (350, 0)])
    assert (snapped.spots.place.tolist(), roads) == ([0, 2, 3, 4], [0, 0, 1, 1])
    assert snapped.travelled == pytest.approx([np.nan, 80, np.nan, 40], abs=0.01, nan_ok=True)
    assert town.snap([])[1] == town.snap([(0, 900)])[1] == []
    assert town.snap([(10, 0)])[1] == [0]


def test_roads_that_are_none_or_too_far_to_look_for_are_refused():
    with pytest.raises(InputError, match="there are no roads"):
        Town([[(0, 0)], [(5, 5), (5, 5)]])
    town = Town([[(0, 0), (1, 1)]])
    with pytest.raises(InputError, match="within 0 to 5,000 m"):
        town.roads.nearest(*town.degrees([(0, 0)]), 1e6)


def test_places_are_found_by_name_by_distance_and_by_likelihood():
    town = Town([[(0, 0), (1, 1)]])
    names = ["Café de l'Est", "East Station", "East Station Kiosk"]
    places = Places(names, *town.degrees([(500, 0), (0, 0), (30, 0)]), np.array([1, 100, 1]))
    asked = ["cafe de lest", "STATION, east", "kiosk", "west", "?"]
    assert [places.named(text) for text in asked] == [0, 1, 2, NO_PLACE, NO_PLACE]
    readings = town.degrees([(20, 0), (20, 0), (300, 0)])
    assert places.nearest(*readings).tolist() == [2, 2, 0]
    assert places.likeliest(*readings, np.array([15, 3, 15])).tolist() == [1, 2, NO_PLACE]
