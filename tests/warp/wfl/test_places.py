"""The functions of places, against published figures and cases small enough to see."""

import pyarrow as pa
import pytest
import shapely

from pointstamp.syntax.source import ProgramError

TOWN = """
    def at(x, y) = point(y / 110574, x / 111319)
    town = roads(streets.map({id: id, path: at(xs, ys), one_way: one_way}))
"""


@pytest.fixture
def town(wfl):
    streets = {
        "id": ["high", "back"],
        "xs": [[0, 100], [100, 100, 0, 0]],
        "ys": [[0, 0], [0, 50, 50, 0]],
        "one_way": [True, None],
    }
    wfl.define("streets", pa.table(streets))
    wfl.evaluate(TOWN)
    return wfl


def test_distances_and_bearings_are_vincentys_from_flinders_peak_to_buninyong(wfl):
    wfl.evaluate("a = point(-37.95103342, 144.42486789); b = point(-37.65282114, 143.92649553)")
    assert wfl.value("distance(a, b)") == pytest.approx(54_972.271, abs=0.01)
    assert wfl.value("bearing(a, b)") == pytest.approx(306 + 52 / 60 + 5.37 / 3600, abs=1e-5)
    assert wfl.value("distance(destination(a, 306.868158, 54972.271), b)") < 0.02
    assert wfl.value("path_length([a, null, b, a])") == pytest.approx(2 * 54_972.271, abs=0.02)


def test_a_missing_point_gives_nothing_and_an_impossible_one_an_error(wfl):
    found = wfl.column("distance(point(lat, 0), point(0, 0))", lat=[0.0, None, float("nan")])
    assert found == [0, None, None]
    assert wfl.column("point(lat, 0) IN rect(0, 0, 1, 1)", lat=[1, 2, None]) == [True, False, None]
    with pytest.raises(ProgramError, match=r"\(120, 0\) is no place"):
        wfl.column("distance(point(lat, 0), point(0, 0))", lat=[0, 120])


def test_projections_go_both_ways(wfl):
    assert wfl.value('project(point(0, -87), "EPSG:32616")') == pytest.approx({"x": 5e5, "y": 0})
    assert wfl.value('unproject(500000, 0, "EPSG:32616")') == pytest.approx({"lat": 0, "lon": -87})
    assert wfl.value("mercator(point(0, 90))") == {"x": 3 << 28, "y": 1 << 29}
    with pytest.raises(ProgramError, match="'flat' is not a coordinate system"):
        wfl.value('project(point(0, 0), "flat")')


def test_areas_combine_and_have_sizes(wfl):
    wfl.evaluate(
        "a = rect(0, 0, 2, 2); b = polygon([point(1, 1), point(1, 3), point(3, 3), point(3, 1)])"
    )
    inside = "point([0.5, 1.5, 2.5], [0.5, 1.5, 2.5]) IN "
    assert wfl.value(inside + "a + b") == [True, True, True]
    assert wfl.value(inside + "a * b") == [False, True, False]
    assert wfl.value(inside + "a - b") == [True, False, False]
    assert wfl.value("[intersects(a, b), intersects(a, circle(5, 5, 10))]") == [True, False]
    assert wfl.value("square_metres(circle(60, 180, 1000))") == pytest.approx(3.1416e6, rel=1e-3)
    assert wfl.value("square_metres(rect(-90, -180, 90, 180))") == pytest.approx(5.100656e14)


def test_each_row_may_have_an_area_of_its_own(wfl):
    near = "point(0, 0.001) IN strip([point(0, 0), point(1, 0)], width)"
    assert wfl.column(near, width=[200, 240, None]) == [False, True, None]


def test_stored_geometries_become_paths_and_areas(wfl):
    lines = [shapely.LineString([(1, 2), (3, 4)]).wkb, None]
    assert wfl.column("path(shape).lat", shape=lines) == [[2, 4], None]
    assert wfl.column("intersects(shape, rect(2, 1, 3, 3))", shape=lines) == [True, None]
    assert wfl.value("point(1, 1) IN area(geometry(rect(0, 0, 2, 2)))")
    with pytest.raises(ProgramError, match="not of a Polygon"):
        wfl.value("path(geometry(rect(0, 0, 2, 2)))")


@pytest.mark.parametrize("names", [("lat", "lng"), ("Latitude", "Longitude")])
def test_a_point_may_have_any_of_the_names_that_an_index_takes(wfl, names):
    lat, lon = names
    at = [{lon: 3.0, "id": 1, lat: 0.0}]
    assert wfl.column("distance(at, point(0, 3))", at=at) == [0]
    assert wfl.column("point(0, 3) IN circle(at, 5) AND at IN rect(0, 2, 1, 4)", at=at) == [True]


def test_a_point_with_nan_makes_no_area_and_is_in_none(wfl):
    for text in ("square_metres(circle(point(x, 0), 5))", "point(x, 0) IN circle(0, 0, radius)"):
        assert wfl.column(text, x=[float("nan")], radius=[5]) == [None]


def test_an_area_wider_than_half_the_earth_is_the_same_as_a_geometry(wfl):
    inside = "point(5, [0, 170]) IN area(geometry(rect(0, -100, 10, 100)))"
    assert wfl.value(inside) == [True, False]


def test_a_road_may_be_several_lines(wfl):
    lines = [[(0, 0), (0.001, 0)], [(0, 0.01), (0.001, 0.01)]]
    shapes = [shapely.MultiLineString(lines).wkb, None, shapely.LineString([(1, 1), (1, 2)]).wkb]
    wfl.define("streets", pa.table({"id": ["a", "b", "c"], "geometry": shapes}))
    found = wfl.value("snap(roads(streets), point([0, 0.005, 0.01, 1.5], [0, 0, 0, 1])).road")
    assert found == ["a", None, "a", "c"]


def test_points_and_paths_are_snapped_to_roads(town):
    assert town.column("snap(town, at(50, y)).road", y=[3, 45, 900, None]) == [
        "high",
        "back",
        None,
        None,
    ]
    spots = town.value("snap_path(town, [at(10, 2), null, at(60, -3), at(60, 900), at(101, 30)])")
    assert [each and each["road"] for each in spots] == ["high", None, "high", None, "back"]
    travelled = [each["travelled"] for each in spots if each]
    assert travelled == [None, pytest.approx(50, abs=0.01), pytest.approx(70, abs=0.01)]


def test_a_route_obeys_one_way_roads(town):
    found = town.value("route(town, at(70, 0), at(20, 0))")
    assert found["roads"] == ["high", "back", "high"]
    assert found["length"] == pytest.approx(250, abs=0.01)
    assert town.value("path_length(route(town, at(70, 0), at(20, 0)).path)") == pytest.approx(
        250, abs=0.01
    )
    assert town.value("route(town, at(70, 0), at(5000, 0))") is None


def test_places_are_geocoded_and_snapped_to(wfl):
    rows = {"name": ["Zoo", "Zoo Kiosk"], "lat": [0, 0.0003], "lon": [0, 0], "popularity": [90, 1]}
    wfl.define("sights", pa.table(rows))
    wfl.evaluate("known = places(sights)")
    assert wfl.column("geocode(known, text).lat", text=["ZOO", "kiosk", "x", None]) == [
        0,
        0.0003,
        None,
        None,
    ]
    assert wfl.value("reverse_geocode(known, point(0.0002, 0)).name") == "Zoo Kiosk"
    assert wfl.value("snap(known, point(0.0002, 0), [15, 2.5]).name") == ["Zoo", "Zoo Kiosk"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("roads(streets)", "each road needs a `path`"),
        ("roads(streets.map({path: at(xs, ys)}))", "each road needs an `id`"),
        ("places(streets)", "each place needs the field `name`"),
        ("snap(town, at(0, 0), 1e9)", "within 0 to 5,000 m"),
        ("snap_path(town, [at(0, 0)], 0)", "accuracy must be"),
    ],
)
def test_misuse_is_named(town, text, message):
    with pytest.raises(ProgramError, match=message):
        town.evaluate(text)
