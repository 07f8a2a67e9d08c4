import statistics
from collections import Counter

import polars as pl
import pyarrow as pa
import pytest
from pyproj import Geod

from pointstamp import InputError
from pointstamp.warp import plan
from pointstamp.warp.fdb.conditions import AllOf, AnyOf, Between, HasWords, Meets, OneOf
from pointstamp.warp.fdb.database import Database
from pointstamp.warp.fdb.writing import write
from tests.warp.wfl.hosting import bag

EXAMPLE = """
fdb("points").find(loc IN rect(41.86, -87.68, 41.88, -87.64) AND speed BETWEEN 5 AND 20)
    .aggregate(p => {trip: p.trip}, p => {n: count(), mean: avg(p.speed)})
    .sort_desc(p => p.n).limit(10)
"""


def numbers(wfl, flow):
    return sorted(row["n"] for row in wfl.rows(f"{flow}.map(p => p.n)"))


def stop_ids(point):
    return [stop["id"] for stop in point["stops"] or []]


def test_the_example(wfl, points):
    speeds = {}
    for p in points:
        is_inside = 41.86 <= p["lat"] <= 41.88 and -87.68 <= p["lon"] <= -87.64
        if is_inside and 5 <= (p["speed"] or 0) <= 20:
            speeds.setdefault(p["trip"], []).append(p["speed"])
    rows = wfl.rows(EXAMPLE)
    assert [row["n"] for row in rows] == sorted(map(len, speeds.values()), reverse=True)
    means = {trip: statistics.mean(each) for trip, each in speeds.items()}
    assert {row["trip"]: row["mean"] for row in rows} == pytest.approx(means)
    scan = wfl.scan(EXAMPLE)
    assert scan.schema.names == ["trip", "speed"]
    assert [type(part) for part in scan.condition.parts] == [Meets, Between]


@pytest.mark.parametrize(
    ("test", "condition"),
    [
        ("5 < speed", Between("speed", 5, None, includes_low=False)),
        ("p => p.car.make == 'a'", OneOf("car.make", ("a",))),
        ("ok OR road IN [1, 1 + 1]", AnyOf((OneOf("ok", (True,)), OneOf("road", (1, 2))))),
        ("note.has_words('wet')", HasWords("note", "wet")),
        ("3 IN stops.id", OneOf("stops.id", (3,))),
        (
            "stops.id == 1 AND stops.id == 2",
            AllOf((OneOf("stops.id", (1,)), OneOf("stops.id", (2,)))),
        ),
        ("3 BETWEEN road AND n", AllOf((Between("road", None, 3), Between("n", 3, None)))),
        ("stops.any(s => n > 3)", None),
        ("label == 'a'", OneOf("label", ("a",))),
        ("n % 2 == 0 AND trip == 'red'", OneOf("trip", ("red",))),
        ("n % 2 == 0 OR trip == 'red'", None),
        ("any(stops.id == 1 AND stops.wait > 2)", None),
        ("loc.lat > 41.87", Between("lat", 41.87, None, includes_low=False)),
    ],
)
def test_find_makes_conditions_and_keeps_what_filter_does(wfl, test, condition):
    assert wfl.scan(f"points.find({test})").condition == condition
    assert wfl.scan(f"points.filter({test})").condition is None
    assert numbers(wfl, f"points.find({test})") == numbers(wfl, f"points.filter({test})") != []


@pytest.mark.parametrize("operator", ["find", "filter"])
def test_each_test_of_a_repeated_field_asks_for_some_element(wfl, points, operator):
    oracles = {
        "stops.id == 1 AND NOT stops.id == 2": lambda ids: 1 in ids and 2 not in ids,
        "stops.id != 1": lambda ids: any(each not in (1, None) for each in ids),
        "stops.id NOT IN [1, 2]": lambda ids: not {1, 2} & set(ids),
        "NOT any(stops.id > 2) OR stops.id == 0": lambda ids: not {3, 4} & set(ids) or 0 in ids,
    }
    for test, oracle in oracles.items():
        expected = [p["n"] for p in points if oracle(stop_ids(p))]
        assert numbers(wfl, f"points.{operator}({test})") == expected, test


def test_a_virtual_area_is_more_than_its_point(wfl, points):
    def metres(p):
        return Geod(ellps="WGS84").inv(p["lon"], p["lat"], p["lon"], min(p["lat"], 41.86))[2]

    found = numbers(wfl, "points.find(near IN rect(41, -88, 41.86, -87))")
    assert found == [p["n"] for p in points if metres(p) <= 300]
    assert found == numbers(wfl, "points.filter(near IN rect(41, -88, 41.86, -87))")


@pytest.mark.parametrize(
    ("flow", "schema"),
    [
        ("aggregate(count())", {}),
        ("map(p => {a: p.n, b: p.speed}).sort_asc(a).limit(3).map(a)", {"n": pa.int64()}),
        ("map(p => {c: p.car}).map(p => p.c.make)", {"car": pa.struct({"make": pa.string()})}),
        ("map(sum(stops.wait))", {"stops": pa.list_(pa.struct({"wait": pa.float64()}))}),
        ("flatten(stops).map(stops.id)", {"stops": pa.list_(pa.struct({"id": pa.int64()}))}),
        ("aggregate(road, {a: max(n), b: max(speed)}).map(a)", {"n": "int64", "road": "int64"}),
        ("distinct(road).map(road)", {"road": pa.int64()}),
        ("sort_asc(speed).map(trip)", {"n": "int64", "trip": "string", "speed": "float64"}),
        ("filter(ok).map(loc.lat)", {"lat": pa.float64(), "ok": pa.bool_()}),
    ],
)
def test_only_used_fields_are_read(wfl, flow, schema):
    assert wfl.scan(f"points.{flow}").schema == pa.schema(schema)
    assert bag(wfl.rows(f"points.{flow}")) == bag(wfl.rows(f"points.collect().{flow}")) != []


@pytest.mark.parametrize(
    "flow",
    [
        "distinct(trip)",
        "distinct({a: road, b: car.make})",
        "sort_desc(road).limit(20)",
        "map({car: car, trip: trip, n: n}).sort_asc(trip).filter(n % 3 > 0).limit(9)",
        "aggregate({a: trip, b: road}, {n: count(), top: max(speed)}).limit(5)",
        "join(roads, road, id, (p, r) => {name: r.name, car: p.car, n: p.n}).limit(7)",
    ],
)
def test_which_rows_win_a_tie_does_not_depend_on_the_fields_that_are_used(wfl, flow):
    wfl.evaluate(f"chosen = points.{flow}")
    rows = wfl.rows("chosen")
    for name in rows[0]:
        assert bag(wfl.rows(f"chosen.map({{v: {name}}})")) == bag({"v": r[name]} for r in rows)
    if "car" in rows[0]:
        seats = bag({"seats": row["car"] and row["car"]["seats"]} for row in rows)
        assert bag(wfl.rows("chosen.map(car.seats)")) == seats


def test_a_table_may_have_the_types_that_polars_gives(wfl):
    texts = ["b", "a", "b"]
    columns = {
        "view": texts,
        "category": pl.Series(texts, dtype=pl.Categorical),
        "parts": pl.Series([[each] for each in texts], dtype=pl.List(pl.Categorical)),
    }
    wfl.define("frame", pl.DataFrame(columns))
    assert wfl.rows("frame.filter(view != '').flatten(parts).distinct().sort_asc(category)") == [
        dict.fromkeys(columns, text) for text in "ab"
    ]


def test_times_with_nanoseconds_are_found_exactly_and_cut_for_python(wfl, tmp_path):
    write(tmp_path, pa.table({"at": pa.array([1000, 1001], pa.timestamp("ns"))}), ["at=range"])
    wfl.host.databases["fine"] = Database.open(tmp_path)
    wfl.register("micros", lambda at: at.microsecond, returns=int)
    wfl.evaluate("fine = fdb('fine'); last = fine.sort_desc(at).first().at")
    assert wfl.value("fine.find(at >= last).to_array(micros(at))") == [1]
    assert wfl.value("len(keys(fine.to_dict(at, 0)))") == 2
    assert wfl.value("last IN bloom(fine.to_array(at))")
    with pytest.raises(InputError, match="has nanoseconds; use join"):
        wfl.rows("fine.sub_flow(p => fine.find(at == p.at))")


def test_a_join_carries_only_used_fields(wfl):
    join = wfl.evaluate("points.join(roads, road, id).map(left.car.seats)").plan().source
    assert join.left.schema == pa.schema({"road": "int64", "car": pa.struct({"seats": "int64"})})
    assert join.right.schema.names == ["id"]


@pytest.mark.parametrize(
    "flow",
    ["filter(true)", "map({a: 1})", "limit(99)", "sort_asc(1)", "distinct()", "flatten([1])"],
)
def test_rows_are_counted_without_any_field(wfl, points, flow):
    assert wfl.rows(f"points.{flow}.aggregate({{n: count()}})") == [{"n": len(points)}]


def test_expressions_over_and_inside_aggregates(wfl, points):
    rows = wfl.rows(
        """points.filter(speed > 0).aggregate(p => {odd: p.n % 2}, p => {
            mean = avg(p.speed * 2)
            {cv: stddev(p.speed * 2) / mean, waits: sum(sum(p.stops.wait)) + p.n % 2}
        }).sort_asc(odd)"""
    )
    assert len(rows) == 2
    for odd, row in enumerate(rows):
        group = [p for p in points if p["speed"] and p["n"] % 2 == odd]
        speeds = [p["speed"] for p in group]
        waits = sum(stop["wait"] for p in group for stop in p["stops"] or []) + odd
        cv = statistics.stdev(speeds) / statistics.mean(speeds)
        assert row == pytest.approx({"odd": odd, "cv": cv, "waits": waits})


def test_flatten_in_its_three_forms(wfl, points):
    pairs = [(p, stop) for p in points for stop in p["stops"] or []]
    assert bag(wfl.rows("points.flatten(stops)")) == bag({**p, "stops": s} for p, s in pairs)
    assert bag(wfl.rows("points.flatten(stops.wait * 2)")) == bag(
        {"value": s["wait"] * 2} for _, s in pairs
    )
    assert bag(wfl.rows("points.flatten({n: n, id: stops.id, wait: stops.wait})")) == bag(
        {"n": p["n"], **s} for p, s in pairs
    )


@pytest.mark.parametrize(
    ("flow", "kind"),
    [
        ("join(roads, p => p.road, r => r.id, pair)", plan.Join),
        ("join(roads, {a: road, b: 1}, {c: id, d: 1.0}, pair, 'broadcast')", plan.Join),
        ("sub_flow(p => roads.find(id == p.road), pair)", plan.SubFlow),
        (
            "sub_flow(p => roads.find(id BETWEEN p.road AND p.road AND length > 0), pair)",
            plan.SubFlow,
        ),
    ],
)
def test_every_join_gives_the_same_pairs(wfl, points, roads, flow, kind):
    wfl.evaluate("pair = (p, r) => {n: p.n, name: r.name}")
    expected = [
        {"n": p["n"], "name": r["name"]} for p in points for r in roads if p["road"] == r["id"]
    ]
    assert bag(wfl.rows(f"points.{flow}")) == bag(expected)
    assert isinstance(wfl.host.plans[-1].source, kind)


def test_a_sub_flow_filters_and_maps_with_the_outer_row(wfl, points, roads):
    rows = wfl.rows(
        """points.sub_flow(p => roads.find(id IN p.stops.id * 100 OR id IN p.stops.id)
            .filter(r => r.length > p.n * 5).map(r => {sum: r.id + p.n})).map(right.sum)"""
    )
    pairs = [(p, r) for p in points for r in roads if r["id"] in stop_ids(p)]
    assert Counter(row["sum"] for row in rows) == Counter(
        r["id"] + p["n"] for p, r in pairs if r["length"] > p["n"] * 5
    )


def test_a_dictionary_is_looked_up_by_a_vector(wfl, points, roads):
    rows = wfl.rows(
        """known = roads.to_dict(r => r.id, r => {length: r.length, speed: r.id + 5})
        points.sort_asc(n).map(p => {
            segments = known[p.stops.id]
            sum(segments.length / segments.speed)
        })"""
    )
    times = {r["id"]: r["length"] / (r["id"] + 5) for r in roads}
    expected = [sum(times.get(each, 0) for each in stop_ids(p)) for p in points]
    assert [row["value"] for row in rows] == pytest.approx(expected)


def test_flows_become_values(wfl, points):
    assert wfl.value("points.sort_desc(n).first().n") == len(points) - 1
    assert wfl.value("points.limit(0).first().n") is None
    assert wfl.value("points.to_set(trip)") == ["blue", "red", "rose"]
    assert wfl.value("points.limit(0).to_array(n)") == []


def test_a_python_function_is_not_taken_for_its_namesake(wfl, points):
    wfl.register("has_words", lambda text, words: True, returns=bool)
    assert numbers(wfl, "points.find(has_words(note, 'x'))") == [
        p["n"] for p in points if p["note"]
    ]


def test_samples_multiply(wfl):
    assert wfl.scan("points.sample(0.5).filter(ok).find(n > 1).sample(0.5)").sample == 0.25


def test_writing_is_left_to_the_host(wfl):
    assert wfl.rows("roads.save('copy', 'id=tag')") == [{"rows": 5, "path": "copy"}]
    wfl.evaluate("roads.to_parquet('a'); roads.to_recordio('b')")
    assert wfl.host.written == [("copy", ["id=tag"]), ("a", "parquet"), ("b", "recordio")]
