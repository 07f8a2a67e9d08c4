import gzip
import json
from datetime import UTC, date, datetime

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import shapely
from click.testing import CliRunner

from pointstamp import File, InputError
from pointstamp.cli import warp_ingest
from pointstamp.warp.fdb.conditions import HasWords, Meets
from pointstamp.warp.fdb.database import Database
from pointstamp.warp.fdb.ingest import ingest
from pointstamp.warp.geo.areas import rect
from pointstamp.warp.protos.compiling import compile_message
from tests.warp.fdb.reading import by_id, ids_of
from tests.warp.protos.test_protos import delimited
from tests.warp.wfl.hosting import Wfl

LOCATION = "loc=location:lat,lon"
NOON = datetime(2024, 1, 31, 12, tzinfo=UTC)
PLACES = """
syntax = "proto3";
import "pointstamp/fdb.proto";
message Point { double lat = 1; double lng = 2; }
message Place {
  option (fdb.virtual_field) = "near=area:at.lat,at.lng,radius=500";
  int64 id = 1 [(fdb.shard_key) = true];
  string name = 2 [(fdb.index_text) = true, (fdb.index_tag) = true];
  Point at = 3 [(fdb.index_location) = true, (fdb.column_set) = "geo"];
}
"""
TRIPS = """
syntax = "proto3";
import "pointstamp/fdb.proto";
message Point { double lat = 1; double lng = 2; }
message Reading {
  option (fdb.virtual_field) = "near=area:lat,lng,radius=error";
  double lat = 1; double lng = 2; double error = 3;
}
message Trip {
  int64 id = 1;
  repeated Point path = 2 [(fdb.index_area) = true, (fdb.width) = 20];
  Reading start = 3 [(fdb.index_location) = true];
}
"""


@pytest.fixture
def out(tmp_path):
    return tmp_path / "db"


@pytest.fixture
def load(tmp_path, out):
    def load(name, content, *indices, **options):
        data = content.encode() if isinstance(content, str) else content
        (tmp_path / name).write_bytes(gzip.compress(data) if name.endswith(".gz") else data)
        return ingest(tmp_path / name, out, indices, **options)

    return load


def json_lines(*rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def column(out, name="v"):
    return repr([row[name] for row in by_id(out)])


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        (["1", " -2", ""], [1, -2, None]),
        (["1", "1.5", "1e3"], [1.0, 1.5, 1000.0]),
        (["1", "2,5", "1.000,5"], [1.0, 2.5, 1000.5]),
        (["1 234", "5"], [1234, 5]),
        (["TRUE", "false"], [True, False]),
        (["2024-01-31", "1 Feb 2024"], [date(2024, 1, 31), date(2024, 2, 1)]),
        (["7", "007"], None),
        (["7", "0x10"], None),
        (["+4420", "+4421"], None),
        (["7", "n/a"], None),
        (["7", str(2**64 + 1)], None),
        (["0.5", str(2**53 + 1)], None),
        (["01/02/2024", "02/02/2024"], None),
        (["2024-01-31", "2024-02-31"], None),
        (["", ""], None),
    ],
)
def test_a_column_gets_a_type_only_if_no_value_changes(load, out, texts, expected):
    load("a.tsv", "id\tv\n" + "".join(f"{at}\t{text}\n" for at, text in enumerate(texts)))
    assert column(out) == repr(expected or texts)


def test_the_last_row_of_a_long_file_counts_too(load, out):
    load("a.csv", "v,code,padding\n" + f"1,1,{'x' * 100}\n" * 12_000 + "1.5,007,x\n")
    assert Database.open(out).schema.types[:2] == [pa.float64(), pa.string()]


def test_an_untidy_file_gives_the_clean_rows(load, out):
    text = '\ufeffFleet\r\n\r\nid;Lat;LON;at;note\r\n1;41,5;-87,25;31.01.2024 12:00;"a\nb"\r\n'
    load("a.csv.gz", text, LOCATION)
    assert by_id(out) == [{"id": 1, "lat": 41.5, "lon": -87.25, "at": NOON, "note": "a\nb"}]


def test_a_range_index_is_not_made_of_text_by_accident(load):
    with pytest.raises(InputError, match="row 3 holds 'n/a'"):
        load("a.csv", "v\n1\n2\nn/a\n", "v=range")
    with pytest.raises(InputError, match="its numbers are in quotes"):
        load("a.jsonl", json_lines({"v": "12.5"}), "v=range")
    assert load("a.csv", "v\n1\n2\nn/a\n", "v=range", types={"v": "text"}).rows == 3


def test_an_append_takes_the_stored_types(load, out):
    load("a.csv", "id,code,v\n1,007,1.5\n")
    load("b.csv", "v,code,id\n2,8,2\n", append=True)
    load("c.jsonl", json_lines({"id": 3, "v": 3}), append=True)
    assert (column(out, "code"), column(out)) == ("['007', '8', None]", "[1.5, 2.0, 3.0]")
    with pytest.raises(InputError, match=r"row 1: 'id' holds 1\.5"):
        load("c.jsonl", json_lines({"id": 1.5}), append=True)


def test_a_header_alone_is_an_empty_data_set(load, out):
    assert load("a.csv", "id,lat,lon\n", LOCATION).rows == 0
    assert Database.open(out).schema.names == ["id", "lat", "lon"]


def test_bad_coordinates_are_reported_with_their_rows(load, out):
    text = "id,lat,lon\n1,90,180\n2,,5\n3,91,5\n4,nan,5\n"
    with pytest.raises(InputError, match=r"row 2: lat is missing, lon is 5.0\n  row 3: lat is 91"):
        load("a.csv", text, LOCATION)
    for treatment, stored in [("skip", [1]), ("keep", [1, 2, 3, 4])]:
        assert load("a.csv", text, LOCATION, bad_places=treatment).bad_places.count == 3
        assert ids_of(out) == stored
        assert ids_of(out, Meets("loc", rect(-90, -180, 90, 180))) == [1]
    with pytest.raises(InputError, match="line 2: column 'lat' holds 'north'"):
        load("a.csv", "lat,lon\nnorth,1\n", LOCATION)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", "id,lat,lon,code\n1,41.5,2,NA\n2,NA,2,NA\n3,1, NULL,NA\n"),
        ("a.csv", "id;lat;lon;code\n1;41,5;2;NA\n2;#N/A;2;NA\n3;1;-;NA\n"),
        (
            "a.jsonl",
            json_lines(
                {"id": 1, "lat": 41.5, "lon": 2, "code": "NA"},
                {"id": 2, "lat": "NA", "lon": 2},
                {"id": 3, "lat": 1, "lon": "null"},
            ),
        ),
    ],
)
def test_a_sign_such_as_na_is_a_missing_coordinate(load, out, name, content):
    written = load(name, content, LOCATION, bad_places="skip")
    assert written.bad_places.examples == [
        "row 2: lat is missing, lon is 2.0",
        "row 3: lat is 1.0, lon is missing",
    ]
    assert by_id(out) == [{"id": 1, "lat": 41.5, "lon": 2.0, "code": "NA"}]


def test_nested_coordinates_are_numbers_too(load, out):
    rows = [{"id": at, "path": [{"lat": lat, "lon": 2}]} for at, lat in enumerate(["1.5", "NA"])]
    load("a.jsonl", json_lines(*rows), "loc=location:path.lat,path.lon", bad_places="skip")
    assert by_id(out) == [{"id": 0, "path": [{"lat": 1.5, "lon": 2.0}]}]


def test_signs_for_missing_numbers_need_a_type_or_the_option(load, tmp_path, out):
    load("a.csv", "id,v\n1,NA\n2,-999\n3,7\n", "v=range", types={"v": "float"})
    assert column(out) == "[None, -999.0, 7.0]"
    ingest(File(tmp_path / "a.csv", missing=["NA", "-999"]), out, ["v=range"])
    assert column(out) == "[None, None, 7]"
    load("b.csv", "id,v\n1,-999\n2,7\n")
    ingest(File(tmp_path / "b.csv", missing=["-999"]), out)
    assert column(out) == "[None, 7]"


def test_an_empty_file_does_not_replace_a_data_set(load, out):
    load("a.csv", "id,lat,lon\n1,2,3\n", LOCATION)
    with pytest.raises(InputError, match="is empty"):
        load("a.jsonl", "", LOCATION)
    assert load("a.jsonl", "", append=True).rows == 0
    assert ids_of(out) == [1]


def test_positions_may_lack_numbers_or_have_more(load, out):
    lines = [[[0, 0, 5, 1e9], [2, 0, 6, 2e9]], [[0, 0, 5], [2, 0]], [[0, 0], [None, "n/a"]]]
    features = [
        {"type": "Feature", "id": at, "geometry": {"type": "LineString", "coordinates": line}}
        for at, line in enumerate(lines)
    ]
    written = load("a.geojsonl", json_lines(*features), "geometry=area", bad_places="keep")
    assert [each[:6] for each in written.bad_places.examples] == ["row 3:"]
    assert ids_of(out, Meets("geometry", rect(-1, 1, 1, 1))) == [0, 1]
    assert shapely.from_wkb(by_id(out)[0]["geometry"]).wkt == "LINESTRING Z (0 0 5, 2 0 6)"


def test_a_widened_area_is_a_field_of_its_own_in_every_query(load, tmp_path, out):
    proto = tmp_path / "trip.proto"
    proto.write_text(TRIPS)
    path = [{"lat": 1, "lng": 2}, {"lat": 1.1, "lng": 2}]
    row = json_lines({"id": 1, "path": path, "start": {"lat": 1, "lng": 2, "error": 5000}})
    load("a.jsonl", row, proto=proto)
    wfl = Wfl(trips=Database.open(out))
    for field, found in [("path_area", 1), ("start_near", 1), ("path", 0), ("start", 0)]:
        test = f"{field} IN rect(1.03, 1, 1.04, 3)"
        for each in (f"find({test})", f"find({test} OR id * 2 == 7)", f"filter({test})"):
            assert len(wfl.rows(f'fdb("trips").{each}')) == found, each
    with pytest.raises(InputError, match="as in near=area:path,width=20"):
        load("a.jsonl", row, "path=area:width=20")


def test_json_keeps_its_nesting_and_says_what_became_text(load, out):
    first = {"id": 1, "stops": [{"at": "2024-01-31T13:00:00+01:00"}], "v": 1, "odd": True}
    written = load("a.jsonl.gz", json_lines(first, {"id": 2, "v": 1.5, "odd": 1, "new": {}}))
    assert by_id(out) == [
        {"id": 1, "stops": [{"at": NOON}], "v": 1.0, "odd": "true", "new": None},
        {"id": 2, "stops": None, "v": 1.5, "odd": "1", "new": "{}"},
    ]
    assert written.doubts == {"odd": "it mixes numbers and true or false"}


def test_parquet_keeps_its_types(tmp_path, out):
    table = pa.table({"id": pa.array([1, 2], pa.uint8()), "v": [[{"a": "007"}], None]})
    for some in (table, table[:0]):
        pq.write_table(some, tmp_path / "a.parquet")
        ingest(tmp_path / "a.parquet", out)
        assert (Database.open(out).schema, by_id(out)) == (some.schema, some.to_pylist())


@pytest.mark.parametrize("name", ["a.geojson", "a.geojson.gz", "one.json", "a.geojsonl"])
def test_a_feature_becomes_its_properties_and_its_geometry(load, out, name):
    line = {"type": "LineString", "coordinates": [[1, 2], [3, 2]]}
    feature = {"type": "Feature", "id": "w9", "properties": {"id": 1}, "geometry": line}
    collection = {"type": "FeatureCollection", "features": [feature]}
    load(
        name,
        "\ufeff" + json.dumps(collection if ".geojson." in f"{name}." else feature),
        "geometry=area",
    )
    expected = {"id": 1, "feature_id": "w9", "geometry": shapely.LineString([(1, 2), (3, 2)]).wkb}
    assert by_id(out, Meets("geometry", rect(0, 2, 5, 2))) == [expected]


def test_a_feature_in_another_letter_case_keeps_its_properties(load, out):
    load("a.geojson", '{"type": "feature", "Properties": {"id": 1}, "geometry": null}')
    assert by_id(out) == [{"id": 1, "geometry": None}]


def test_a_proto_declares_the_layout(load, tmp_path, out):
    proto = tmp_path / "my places.proto"
    proto.write_text(PLACES)
    row = {"id": 1, "name": "Navy Pier", "at": {"lat": 41.9, "lng": -87.6}}
    load("a.pb.gz", delimited(compile_message(proto), [row]), proto=proto)
    database = Database.open(out)
    assert database.indices == {"near": {"area"}, "at": {"location"}, "name": {"text", "tag"}}
    assert (database.shard_key, list(database.virtual_fields)) == ("id", ["near"])
    assert pq.read_schema(database.files("geo")[0]).names == ["at"]
    near = rect(41.901, -87.6, 41.902, -87.6)
    assert by_id(out, Meets("near", near)) == by_id(out, HasWords("name", "pier")) == [row]
    assert by_id(out, Meets("at", near)) == []


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "", "is empty"),
        ("a.csv", "a,b\n1\n", "line 2"),
        ("a.xlsx", "", "no known format"),
        ("a.jsonl", "", "is empty"),
        ("a.jsonl", '{"a": 1}\n[1]\n', "row 2: a record must be an object"),
        ("a.jsonl", '{"a": "\\ud800"}\n', "rows 1 to 1"),
        ("a.jsonl", '{"a": ' + "[" * 99 + "]" * 99 + "}", "nested more than"),
        ("a.parquet", "PAR1", "a.parquet"),
        ("a.geojson", '{"features": [', "not one JSON document"),
        ("a.geojson", '[{"lat": 1}]', "feature 1 is not valid GeoJSON"),
        ("a.geojson", '{"type": "LineString", "coordinates": [[1, 2]]}', "feature 1 is not valid"),
        ("a.pb", "", "give --proto"),
    ],
)
def test_a_bad_file_gets_a_clear_error(load, name, content, message):
    with pytest.raises(InputError, match=message):
        load(name, content)


def test_a_file_takes_the_readers_options(tmp_path, out):
    (tmp_path / "a.csv").write_bytes("id,v,at\n1,café,1706702400\n".encode("cp1252"))
    ingest(File(tmp_path / "a.csv", encoding="cp1252", dates="unix"), out, types={"at": "time"})
    assert by_id(out) == [{"id": 1, "v": "café", "at": NOON}]


def test_the_command_reports_what_it_stored(tmp_path, out):
    (tmp_path / "a.txt").write_text("id:lat:lon\n1:2:3\n2::3\n")
    flags = f"--index {LOCATION} --format csv --option separator=: --type id=text"
    flags += " --column-set geo=lat,lon --bad-places skip"
    arguments = [str(tmp_path / "a.txt"), "--out", str(out), *flags.split()]
    result = CliRunner().invoke(warp_ingest.ingest, arguments, catch_exceptions=False)
    assert "wrote 1 row;" in result.stderr
    assert "row 2: lat is missing" in result.stderr
    assert by_id(out) == [{"id": "1", "lat": 2.0, "lon": 3.0}]
