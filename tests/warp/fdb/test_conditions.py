"""Generated conditions give the same rows with indices, by scanning, and in plain Python."""

import math
import random
import re
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal

import pyarrow as pa
import pytest
import shapely

from pointstamp import InputError
from pointstamp.warp.fdb.conditions import AllOf, AnyOf, Between, HasWords, Meets, Not, OneOf
from pointstamp.warp.fdb.database import Database
from pointstamp.warp.fdb.writing import write
from pointstamp.warp.geo.areas import circle, polygon, rect
from tests.warp.fdb.reading import ids_of

START = datetime(2024, 1, 1, tzinfo=UTC)
WORDS = ["Main", "main", "north", "St", "café", "CAFÉ", "12"]
CENTRES = [(41.9, -87.6), (0, 180), (88, 10)]
VALUES = {
    "count": lambda r: r.randrange(-100, 100),
    "speed": lambda r: r.choice([r.uniform(0, 50), r.randrange(5), -0.0, math.nan, math.inf]),
    "time": lambda r: START + timedelta(hours=r.randrange(300)),
    "price": lambda r: Decimal(r.randrange(300)) / 100,
    "is_open": lambda r: r.random() < 0.5,
    "name": lambda r: r.choice([" ", ", ", "-"]).join(r.sample(WORDS, r.randrange(3))),
}
VALUES |= {"stops.name": VALUES["name"], "stops.wait": VALUES["count"]}
SCHEMA = pa.schema(
    {
        "id": pa.int64(),
        "lat": pa.float64(),
        "lon": pa.float64(),
        "count": pa.int8(),
        "speed": pa.float64(),
        "time": pa.timestamp("us", "UTC"),
        "price": pa.decimal128(5, 2),
        "is_open": pa.bool_(),
        "name": pa.string(),
        "stops": pa.list_(pa.struct({"name": pa.string(), "wait": pa.int64()})),
    }
)
LOCATION = "loc=location:lat,lon"
LAYOUTS = {
    "ranges": ([LOCATION, *(f"{name}=range" for name in VALUES), "name=text"], None),
    "tags": ([*(f"{name}=tag" for name in reversed(VALUES)), "stops.name=text", LOCATION], "count"),
}


def place(r):
    lat, lon = r.choice(CENTRES)
    return round(lat + r.uniform(-2, 2), 1), round((lon + r.uniform(-2, 2) + 180) % 360 - 180, 1)


def record(r, number):
    def maybe(value):
        return None if r.random() < 0.1 else value

    row = {name: maybe(make(r)) for name, make in VALUES.items() if "." not in name}
    stops = [
        maybe({"name": maybe(VALUES["name"](r)), "wait": maybe(VALUES["count"](r))})
        for _ in range(r.randrange(3))
    ]
    lat, lon = place(r)
    return row | {"id": number, "lat": maybe(lat), "lon": lon, "stops": maybe(stops)}


def area(r):
    lat, lon = place(r)
    east = round((lon + 1.5 + 180) % 360 - 180, 1)
    shapes = [
        lambda: rect(lat - 1.5, lon, lat, east),
        lambda: circle(lat, lon, r.uniform(1e3, 2e5)),
        lambda: polygon([(lat, lon), (lat - 2, lon), (lat - 1, east)]),
        lambda: rect(lat - 2, lon, lat, east) - circle(lat - 1, lon, 7e4),
    ]
    return r.choice(shapes)()


def condition(r, areas, depth=0):
    field = r.choice(list(VALUES))

    def value():
        if field == "count" and r.random() < 0.4:
            return r.choice([r.uniform(-100, 100), 7.0, 1000, -(2**70), math.inf])
        return VALUES[field](r)

    def parts():
        return tuple(condition(r, areas, depth + 1) for _ in range(r.randrange(4)))

    kinds = [
        lambda: OneOf(field, tuple(value() for _ in range(r.randrange(4)))),
        lambda: Between(
            field,
            *(r.choice([value(), value(), None]) for _ in "ab"),
            *r.choices([True, False], k=2),
        ),
        lambda: HasWords(r.choice(["name", "stops.name"]), VALUES["name"](r)),
        lambda: Meets("loc", r.choice(areas)),
        lambda: AllOf(parts()),
        lambda: AnyOf(parts()),
        lambda: Not(condition(r, areas, depth + 1)),
    ]
    return r.choice(kinds if depth < 2 else kinds[:4])()


def holds(condition, row):
    match condition:
        case AllOf(parts):
            return all(holds(part, row) for part in parts)
        case AnyOf(parts):
            return any(holds(part, row) for part in parts)
        case Not(part):
            return not holds(part, row)
        case Meets(_, where):
            return row["lat"] is not None and shapely.intersects_xy(
                where.shape, row["lon"], row["lat"]
            )
    top, _, member = condition.field.partition(".")
    values = [each[member] for each in row[top] or [] if each] if member else [row[top]]
    return any(holds_of(condition, each) for each in values if each is not None and each == each)


def holds_of(condition, value):
    match condition:
        case OneOf(_, wanted):
            return value in wanted
        case HasWords(_, text):
            return {*re.findall(r"\w+", text.lower())} <= {*re.findall(r"\w+", value.lower())}
        case Between(_, low, high, includes_low, includes_high):
            is_above = low is None or value > low or (includes_low and value == low)
            return is_above and (high is None or value < high or (includes_high and value == high))


@pytest.mark.parametrize("layout", LAYOUTS)
def test_indices_and_scans_agree_with_plain_python(tmp_path, layout):
    r = random.Random(layout)
    rows = [record(r, number) for number in range(300)]
    indices, key = LAYOUTS[layout]
    for some in (rows[:297], rows[297:]):
        options = {"shard_rows": 100, "row_group_rows": 25, "bad_places": "keep", "append": True}
        sets = {"where": ["lat", "stops"]}
        table = pa.Table.from_pylist(some, SCHEMA)
        write(tmp_path, table, indices, shard_key=key, column_sets=sets, **options)
    database, only_id = Database.open(tmp_path), pa.schema({"id": pa.int64()})
    areas = [area(r) for _ in range(8)]
    selective = 0
    for _ in range(40):
        asked = condition(r, areas)
        expected = [row["id"] for row in rows if holds(asked, row)]
        assert ids_of(database, asked, only_id) == expected, asked
        assert ids_of(database, asked, only_id, use_indices=False) == expected, asked
        selective += 0 < len(expected) < len(rows)
    assert selective > 15


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    folder = tmp_path_factory.mktemp("small")
    columns = {
        "id": [0, 1, 2],
        "big": [2**53, 2**53 + 1, None],
        "day": [date(2024, 1, 1), date(2024, 1, 2), None],
        "local": pa.array([datetime(2024, 1, 1), datetime(2024, 1, 1, 1), None], pa.timestamp("s")),
        "title": ["Cafe\u0301 Nord", "x", None],
        "body": ["y", "CAFÉ", None],
        "signs": ["-", "", None],
        "nothing": [None, None, None],
    }
    indices = ["nothing=range", "big=range", "day=tag", "local=range", "any=text:title,body"]
    write(folder, pa.table(columns), [*indices, "signs=text"])
    return Database.open(folder)


@pytest.mark.parametrize("use_indices", [True, False])
@pytest.mark.parametrize(
    ("asked", "expected"),
    [
        (OneOf("big", (2.0**53,)), [0]),
        (Between("big", 2.0**53, None, includes_low=False), [1]),
        (Between("day", datetime(2024, 1, 1, 12), None), [1]),
        (OneOf("day", ("2024-01-01",)), [0]),
        (OneOf("local", ("2024-01-01T02:00:00+01:00",)), [1]),
        (HasWords("any", "café"), [0, 1]),
        (HasWords("any", "café y"), []),
        (HasWords("signs", ""), [0, 1]),
        (Between("nothing", 1, 2), []),
        (Not(OneOf("nothing", (1,))), [0, 1, 2]),
    ],
)
def test_values_are_compared_by_their_meaning(small, asked, expected, use_indices):
    assert ids_of(small, asked, use_indices=use_indices) == expected


@pytest.mark.parametrize(
    ("asked", "message"),
    [
        (OneOf("titel", ("x",)), "did you mean 'title'"),
        (OneOf("title", (1,)), "cannot be compared with 1"),
        (Between("big", "1", None), "cannot be compared with '1'"),
        (Between("day", "soon", None), "cannot be compared with 'soon'"),
        (HasWords("big", "1"), "only text has words"),
        (Meets("big", rect(0, 0, 1, 1)), "is no place"),
    ],
)
def test_a_senseless_condition_is_refused_before_anything_is_read(small, asked, message):
    with pytest.raises(InputError, match=message):
        small.shards(asked)
