import random

import pyarrow as pa
import pytest
import shapely
from pyproj import Geod

from pointstamp import InputError
from pointstamp.warp import Statistics
from pointstamp.warp.fdb.conditions import Meets
from pointstamp.warp.fdb.database import Database
from pointstamp.warp.fdb.writing import write
from pointstamp.warp.geo.areas import rect, strip
from tests.warp.fdb.reading import ids_of

CENTRES = [(41.9, -87.6), (-17, 180), (86, 10)]


def near(r, lat, lon, degrees):
    east = lon + r.uniform(-degrees, degrees)
    return lat + r.uniform(-degrees, degrees), (east + 180) % 360 - 180


def point(lat, lon):
    return rect(lat, lon, lat, lon)


def found(folder, condition):
    ids = ids_of(folder, condition)
    assert ids == ids_of(folder, condition, use_indices=False)
    return ids


def write_shapes(folder, shapes, index="geometry=area", **options):
    geometry = [
        shapely.from_wkt(each).wkb if isinstance(each, str) else each.wkb for each in shapes
    ]
    table = pa.table({"id": range(len(shapes)), "geometry": geometry})
    return write(folder, table, [index], row_group_rows=4, **options)


def test_shapes_of_every_size_are_found_as_shapely_finds_them(tmp_path):
    r = random.Random(1)

    def shape():
        centre, size = near(r, 41.9, -87.6, 1), 10 ** r.uniform(-5, 0)
        corners = [near(r, *centre, size)[::-1] for _ in range(3)]
        return r.choice([shapely.Polygon, shapely.LineString, shapely.MultiPoint])(corners)

    shapes = [shape() for _ in range(300)]
    write_shapes(tmp_path, shapes)
    for each in shapes[:10]:
        lon, lat = shapely.get_coordinates(each)[0]
        for area in (point(lat, lon), rect(lat, lon, lat + 0.2, lon + 0.2)):
            expected = [at for at, other in enumerate(shapes) if other.intersects(area.shape)]
            assert found(tmp_path, Meets("geometry", area)) == expected != []
    statistics = Statistics()
    ids_of(tmp_path, Meets("geometry", point(lat, lon)), statistics=statistics)
    assert statistics.rows_read < len(shapes) / 2


def test_circles_hold_what_is_within_their_radius(tmp_path):
    r = random.Random(2)
    places = [(*near(r, *r.choice(CENTRES), 0.02), r.uniform(100, 2000)) for _ in range(30)]
    lats, lons, radii = zip(*places, strict=True)
    table = pa.table({"id": range(30), "lat": lats, "lon": lons, "error": radii})
    write(tmp_path, table, ["zone=area:lat,lon,radius=error"])
    hits = 0
    for lat, lon in [near(r, *centre, 0.02) for centre in CENTRES * 2]:
        _, _, distances = Geod(ellps="WGS84").inv([lon] * 30, [lat] * 30, lons, lats)
        expected = [at for at in range(30) if distances[at] <= radii[at]]
        assert found(tmp_path, Meets("zone", point(lat, lon))) == expected
        hits += len(expected)
    assert hits > 5


def test_strips_follow_their_paths(tmp_path):
    r = random.Random(3)
    paths = [[near(r, *centre, 0.02) for _ in range(n)] for centre in CENTRES for n in (1, 2, 4)]
    records = [[{"lat": lat, "lng": lon} for lat, lon in path] for path in [*paths, []]]
    write(tmp_path, pa.table({"id": range(10), "path": records}), ["way=area:path,width=1500"])
    shapes, hits = [strip(path, 1500).shape for path in paths], 0
    for area in [point(*near(r, *centre, 0.015)) for centre in CENTRES * 2]:
        expected = [at for at, shape in enumerate(shapes) if shape.intersects(area.shape)]
        assert found(tmp_path, Meets("way", area)) == expected
        hits += len(expected)
    assert hits > 2


@pytest.mark.parametrize(
    ("shape", "inside", "outside"),
    [
        ("POLYGON ((179 0, -179 0, -179 2, 179 2, 179 0))", [(1, 179.5), (1, -180)], [(1, 0)]),
        ("LINESTRING (179 0, -179 0)", [(0, -179.5), (0, 180)], [(0, 0)]),
        ("POLYGON ((0 0, 2 2, 2 0, 0 2, 0 0))", [(1, 0.2), (1, 1.8)], [(0.2, 1)]),
        ("POLYGON ((0 87, 9 87, 9 89, 0 89, 0 87))", [(88, 5)], [(86, 5), (89.5, 5)]),
        ("POLYGON ((0 0, 9 0, 9 9, 0 9, 0 0), (4 4, 6 4, 5 6, 4 4))", [(4, 5)], [(5, 5)]),
        ("POLYGON ((-180 -90, 180 -90, 180 0, -180 0, -180 -90))", [(-90, 3)], [(1, 0)]),
        ("GEOMETRYCOLLECTION (MULTIPOINT Z (1 1 7, 50 50 7))", [(50, 50)], [(9, 9)]),
    ],
)
def test_awkward_shapes_have_the_stated_results(tmp_path, shape, inside, outside):
    write_shapes(tmp_path, [shape])
    database = Database.open(tmp_path)
    for place in inside + outside:
        assert found(database, Meets("geometry", point(*place))) == [0] * (place in inside)


def test_a_shape_off_the_earth_is_reported_with_its_row(tmp_path):
    with pytest.raises(InputError, match=r"row 2: geometry is POINT \(448000 4636000\)"):
        write_shapes(tmp_path, ["POINT (1 2)", "POINT (448000 4636000)"])


def test_only_points_have_locations(tmp_path):
    shapes = ["POINT (1 2)", "LINESTRING (1 2, 3 4)"]
    written = write_shapes(tmp_path, shapes, "loc=location:geometry", bad_places="keep")
    assert written.bad_places.count == 1
    assert found(tmp_path, Meets("loc", point(2, 1))) == [0]
