import json
import math
from xml.etree import ElementTree

import pyarrow as pa
import pytest
import shapely

from pointstamp import InputError
from pointstamp.warp import Result, Statistics
from pointstamp.warp.display.values import json_of

HOSTILE = '<script>alert("x")</script>\x1b[2J\x00&'


def result(**columns):
    return Result(pa.table(columns), Statistics())


def drawn(picture, tag):
    return ElementTree.fromstring(picture.svg).findall(f".//{{*}}g/{{*}}{tag}")


def labels(picture):
    return [each.text for each in ElementTree.fromstring(picture.svg).findall("{*}text")]


def test_users_text_stays_text():
    rows = Result(pa.table({"lat": [1.0], "lon": [2.0], HOSTILE: [HOSTILE]}), Statistics())
    picture = rows.map(HOSTILE)
    assert "<script" not in rows._repr_html_() + picture._repr_html_()
    assert "&lt;script&gt;" in rows._repr_html_()
    assert "\x1b" not in repr(rows)
    assert "<script>alert" in drawn(picture, "title")[0].text


def test_north_is_up_east_is_right_and_a_row_without_a_place_is_counted():
    picture = result(lat=[41.0, 42.0, None, 91.0], lon=[-88.0, -87.0, 0.0, 0.0]).map()
    south_west, north_east = (each.attrib for each in drawn(picture, "circle"))
    assert float(south_west["cx"]) < float(north_east["cx"])
    assert float(south_west["cy"]) > float(north_east["cy"])
    assert "2 without a place" in labels(picture)


def test_places_on_both_sides_of_the_antimeridian_are_neighbours():
    picture = result(lat=[0.0, 0.0], lon=[179.9, -179.9]).map()
    west, east = (float(each.get("cx")) for each in drawn(picture, "circle"))
    assert west < east
    assert "2 km" in labels(picture)


def test_paths_and_polygons_have_the_colours_of_the_legend():
    holed = shapely.box(0, 0, 3, 3) - shapely.box(1, 1, 2, 2)
    shapes = [holed.wkb, shapely.LineString([(0, 0), (5, 5)]).wkb, shapely.Point(4, 0).wkb]
    picture = result(geometry=shapes, cv=[0.25, 0.5, math.nan]).map("cv")
    polygon, line = drawn(picture, "path")
    assert (polygon.get("d").count("Z"), line.get("fill")) == (2, "none")
    swatches = ElementTree.fromstring(picture.svg).findall("{*}rect")[2:]
    legend = dict(zip(labels(picture)[-4:-1], (each.get("fill") for each in swatches), strict=True))
    colours = [each.get("fill") for each in drawn(picture, "g")]
    assert colours == [legend["0.25"], legend["0.5"], legend["missing"]]
    assert len(set(colours)) == 3


def test_a_nested_array_of_places_is_a_path(tmp_path):
    places = [{"lat": 1.0, "lng": 1.0}, {"lat": 2.0, "lng": 1.0}]
    rows = result(trip=[{"path": places, "by": "bus"}])
    picture = rows.map("trip.by", geometry="trip.path")
    assert len(drawn(picture, "path")) == 1
    picture.save(tmp_path / "map.svg")
    assert (tmp_path / "map.svg").read_text() == picture.svg
    with pytest.raises(InputError, match=r"did you mean 'trip\.by'"):
        rows.map("trip.bye", geometry="trip.path")
    with pytest.raises(InputError, match="no field to draw"):
        result(n=[1]).map()
    with pytest.raises(InputError, match=r"\.html or \.svg"):
        picture.save(tmp_path / "map.png")


def test_an_empty_result_is_an_empty_map():
    nothing = pa.array([], pa.float64())
    assert "0 rows" in labels(result(lat=nothing, lon=nothing).map("lat"))


def test_nanoseconds_and_infinities_become_json():
    times = pa.array([[1_500]], pa.list_(pa.timestamp("ns", "UTC")))
    (row,) = result(at=times, x=[math.inf])
    assert json.loads(json_of(row)) == {"at": ["1970-01-01T00:00:00.000001Z"], "x": None}
