"""Areas are held to plain arithmetic and geodesic distances, and trees to their areas."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pyproj import Geod, Transformer

from pointstamp import InputError
from pointstamp.warp.geo.areas import circle, polygon, rect, strip
from pointstamp.warp.geo.mercator import SIDE, cell_keys, project

GEOD = Geod(ellps="WGS84")


def places_near(lat, lon, metres, count=2000):
    random = np.random.default_rng(0)
    distances = random.uniform(0, metres, count)
    start = np.full(count, lon), np.full(count, lat)
    lons, lats, _ = GEOD.fwd(*start, random.uniform(0, 360, count), distances)
    return lats, lons, distances


def assert_tree_bounds(area, lats, lons):
    starts, ends, is_inside = area.tree.ranges()
    keys = cell_keys(lats, lons)[:, None]
    within = (starts <= keys) & (keys < ends)
    covered = area.covers(lats, lons)
    assert within.any(axis=1)[covered].all()
    assert covered[within[:, is_inside].any(axis=1)].all()
    return within.any(axis=1), within[:, is_inside].any(axis=1)


def test_the_grid_is_web_mercator_to_a_few_centimetres():
    lats, lons, _ = places_near(10, 20, 8e6)
    metres = np.array(Transformer.from_crs(4326, 3857).transform(lats, lons))
    ours = (np.array(project(lats, lons)) / SIDE - 0.5) * 2 * np.pi * 6378137
    assert np.abs(ours - metres).max() < 0.04


@pytest.mark.parametrize("centre", [(41.9, -87.6), (0, 180), (-17, -179.99), (89.99, 0), (-90, 0)])
@pytest.mark.parametrize("radius", [5, 3000, 400_000])
def test_a_circle_holds_the_places_within_its_radius(centre, radius):
    lats, lons, distances = places_near(*centre, 2 * radius)
    area = circle(*centre, radius)
    is_clear = np.abs(distances / radius - 1) > 0.01
    assert (area.covers(lats, lons) == (distances < radius))[is_clear].all()
    assert_tree_bounds(area, lats, lons)


def test_a_tree_is_close_to_its_area():
    lats, lons, distances = places_near(41.9, -87.6, 2000)
    touched, inside = assert_tree_bounds(circle(41.9, -87.6, 1000), lats, lons)
    assert inside[distances < 800].all()
    assert not touched[distances > 1200].any()


def test_a_rectangle_has_its_edges_and_may_cross_the_antimeridian():
    assert rect(1, 2, 3, 4).covers([1, 3, 3.0001], [2, 4, 4]).tolist() == [True, True, False]
    assert rect(1, 2, 1, 2).covers([1, 1], [2, 2.1]).tolist() == [True, False]
    across = rect(-5, 170, 5, -170)
    assert across.covers([0] * 5, [175, 180, -180, -175, 0]).tolist() == [True] * 4 + [False]
    assert rect(0, 170, 5, 180).covers([1, 1], [-180, -179]).tolist() == [True, False]


def test_a_polygon_may_have_holes_cross_itself_or_cross_the_antimeridian():
    holed = polygon([(0, 0), (0, 9), (9, 9), (9, 0)], [[(3, 3), (3, 6), (6, 6), (6, 3)]])
    assert holed.covers([1, 4], [1, 4]).tolist() == [True, False]
    bow_tie = polygon([(0, 0), (2, 2), (0, 2), (2, 0)])
    assert bow_tie.covers([1, 1, 0.2], [0.2, 1.8, 1]).tolist() == [True, True, False]
    across = polygon([(0, 179), (0, -179), (1, -179), (1, 179)])
    assert across.covers([0.5] * 3, [179.5, -179.5, 0]).tolist() == [True, True, False]


@pytest.mark.parametrize("west", [10, 179.99])
def test_a_strip_holds_the_places_near_its_path(west):
    east = (west + 0.02 + 180) % 360 - 180
    lats, lons, _ = places_near(0, west, 3000)
    nearest = west + np.clip((lons - west + 180) % 360 - 180, 0, 0.02)
    distances = GEOD.inv(lons, lats, nearest, np.zeros_like(lats))[2]
    area = strip([(0, west), (0, west), (0, east)], 1000)
    assert (area.covers(lats, lons) == (distances < 500))[np.abs(distances - 500) > 5].all()
    assert_tree_bounds(area, lats, lons)


circles = st.builds(circle, st.floats(-0.1, 0.1), st.floats(-0.1, 0.1), st.floats(100, 20_000))


@settings(max_examples=15)
@given(circles, circles, circles)
def test_union_intersection_and_difference_keep_both_bounds(first, second, third):
    lats, lons, _ = places_near(0, 0, 30_000, 500)
    a, b, c = (each.covers(lats, lons) for each in (first, second, third))
    cases = [
        (first | second, a | b),
        (first & second, a & b),
        ((first | second) - third, (a | b) & ~c),
    ]
    for area, expected in cases:
        assert (area.covers(lats, lons) == expected).all()
        assert_tree_bounds(area, lats, lons)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: circle(-87.6, 241.9, 5), "is no place"),
        (lambda: circle(float("nan"), 0, 5), "is no place"),
        (lambda: circle(0, 0, -1), "must be above 0"),
        (lambda: rect(5, 0, 1, 1), "5 is north of 1"),
        (lambda: polygon([(0, 0), (1, 1)]), "at least 3 corners"),
        (lambda: strip([], 5), "at least one place"),
    ],
)
def test_an_impossible_area_is_refused(make, message):
    with pytest.raises(InputError, match=message):
        make()
