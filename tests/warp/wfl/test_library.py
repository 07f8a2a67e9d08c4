"""The utilities, against plain Python."""

import os
import random
import statistics
import subprocess
import sys
from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

import cloudpickle
import pyarrow as pa
import pytest

from pointstamp import InputError


def present(values):
    return [each for each in values if each is not None]


def ascending(values):
    return sorted(set(present(values)))


@pytest.mark.parametrize(
    ("expression", "oracle"),
    [
        ("len(a)", lambda a, b, i: len(a)),
        ("a[i]", lambda a, b, i: a[i] if -len(a) <= i < len(a) else None),
        ("slice(a, i)", lambda a, b, i: a[i:]),
        ("slice(a, 1, i)", lambda a, b, i: a[1:i]),
        ("concat(a, b)", lambda a, b, i: a + b),
        ("flatten([a, b, a])", lambda a, b, i: a + b + a),
        ("reverse(a)", lambda a, b, i: a[::-1]),
        ("sort(a)", lambda a, b, i: sorted(present(a)) + [None] * a.count(None)),
        ("range(i, 2)", lambda a, b, i: list(range(i, 2))),
        ("i IN a", lambda a, b, i: i in a),
        ("set(a)", lambda a, b, i: ascending(a)),
        ("union(a, b)", lambda a, b, i: ascending(a + b)),
        ("intersection(a, b)", lambda a, b, i: ascending(set(a) & set(b))),
        ("difference(a, b)", lambda a, b, i: ascending(set(a) - set(b))),
        ("sum(a)", lambda a, b, i: sum(present(a))),
        ("count(a)", lambda a, b, i: len(present(a))),
        ("max(a)", lambda a, b, i: max(present(a), default=None)),
        ("median(a)", lambda a, b, i: statistics.median(present(a)) if present(a) else None),
        ("a.filter(x => x > i)", lambda a, b, i: [x for x in present(a) if x > i]),
        ("a.any(x => x IN b)", lambda a, b, i: any(x in b for x in present(a))),
        ("all(a > i)", lambda a, b, i: all(x > i for x in present(a))),
        ("if (i > 0) a else b", lambda a, b, i: a if i > 0 else b),
    ],
)
def test_lists(wfl, expression, oracle):
    chance = random.Random(2)
    a, b = (
        [chance.choices([None, *range(5)], k=chance.randrange(6)) for _ in range(40)] for _ in "ab"
    )
    i = chance.choices(range(-6, 7), k=40)
    found = wfl.column(expression, a=[None, *a], b=[None, *b], i=[None, *i])
    assert found[1:] == list(map(oracle, a, b, i))
    of_missing = {"sum": 0, "cou": 0, "a.a": False, "all": True, "fla": []}
    assert found[0] == of_missing.get(expression[:3])


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("split(' a  b ')", ["a", "b"]),
        ("split('a,,b', ',')", ["a", "", "b"]),
        ("['a', 'b'].join('-')", "a-b"),
        ("substring('héllo', -4)", "éllo"),
        (r"extract('bus (12) x', '[(](\d+)\)( x)?')", "12"),
        (r"extract('bus 12', '\d+')", "12"),
        (r"extract('bus', '\d+')", None),
        (r"replace_matches('a1b22', '(\d+)', '<\1>')", "a<1>b<22>"),
        ("has_words('Wet, slow lane', 'LANE wet')", True),
        ("int([' +12', 'x', '1.5'])", [12, None, None]),
        ("float(['1e3', '-.5', ''])", [1000.0, -0.5, None]),
        ("string(12) + string(true)", "12true"),
        ("round(2.345, 1)", 2.3),
        ("-7 % 2", -1),
        ("div(-7, 2)", -3),
        ("date('2024-03-10T03:00:00Z'.time(), 'America/Chicago')", date(2024, 3, 9)),
        ("to_seconds(time('2024-03-11', 'America/Chicago') - time('2024-03-11'))", 5 * 3600),
        ("time(90) + minutes(0.5)", datetime(1970, 1, 1, 0, 2, tzinfo=UTC)),
        ("parse_time(['9/3/24', '30/2/24'], '%d/%m/%y')", [datetime(2024, 3, 9, tzinfo=UTC), None]),
        ("parse_time('x', '')", None),
        ("parse_time('70 +0100', '%y %z').to_seconds()", -3600),
        ("dict(['a', 'b'], [1, 2])[['b', 'c', 'a']]", [2, None, 1]),
        ("[1, 2.5] IN dict([1], ['x'])", [True, False]),
        ("dict([1, 2], ['x', 'y']).values()", ["x", "y"]),
    ],
)
def test_single_values(wfl, expression, expected):
    assert wfl.value(expression) == expected


@pytest.mark.parametrize("zone", ["America/Chicago", "Asia/Kolkata", "UTC"])
def test_times_are_read_in_their_zone(wfl, zone):
    starts = [datetime(2024, 3, 9, tzinfo=UTC), datetime(2024, 11, 2, tzinfo=UTC)]
    times = [start + timedelta(minutes=50 * n, seconds=1.5) for start in starts for n in range(60)]
    local = [each.astimezone(ZoneInfo(zone)) for each in times]
    oracles = {
        "hour(t, zone)": lambda t: t.hour,
        "day_of_week(t.in_zone(zone))": datetime.isoweekday,
        "is_weekday(t, zone)": lambda t: t.weekday() < 5,
        "format_time(t, '%d %H:%M:%S %z', zone)": lambda t: t.strftime("%d %H:%M:%S %z"),
        "truncate(t, 'hour', zone).to_seconds()": lambda t: t.replace(minute=0).timestamp() - 1.5,
        "truncate(t, 'day', zone).to_seconds()": (
            lambda t: t.replace(hour=0, minute=0).timestamp() - 1.5
        ),
    }
    wfl.define("zone", zone)
    for expression, oracle in oracles.items():
        column = pa.array(times, pa.timestamp("ns"))
        assert wfl.column(expression, t=column) == list(map(oracle, local)), expression


@pytest.mark.parametrize("count", [0, 1, 2, 7, 33])
def test_an_interval_tree_finds_what_a_search_of_all_does(wfl, count):
    chance = random.Random(count)
    starts = sorted(chance.choices(range(60), k=count))
    ends = [start + chance.randrange(15) for start in starts]
    wfl.define("spans", pa.table({"a": pa.array(starts, pa.int64()), "b": pa.array(ends, "int64")}))
    wfl.evaluate("tree = interval_tree(spans.to_array(a), spans.to_array(b))")
    xs = [x / 2 for x in range(-4, 160)]
    meeting = [[i for i in range(count) if starts[i] <= x + 2 and x <= ends[i]] for x in xs]
    assert wfl.column("tree.overlapping(x, x + 2)", x=[*xs, None]) == [*meeting, None]
    covered = [any(a <= x <= b for a, b in zip(starts, ends, strict=True)) for x in xs]
    assert wfl.column("x IN tree", x=xs) == covered


def test_sketches_estimate_and_merge(wfl):
    assert wfl.value("hll_count(hll(range(5000)))") == pytest.approx(5000, rel=0.05)
    by_trip = "points.aggregate(trip, {sketch: hll(array_agg(road))})"
    assert wfl.rows(f"{by_trip}.aggregate(hll_count(hll_union(array_agg(sketch))))") == [
        {"value": 6}
    ]


def test_a_bloom_filter_has_all_its_members_and_few_others(wfl):
    wfl.evaluate("seen = bloom(range(1000), 0.01)")
    found = wfl.column("x IN seen", x=[float(x) for x in range(3000)])
    assert all(found[:1000])
    assert sum(found[1000:]) < 60


def test_a_bloom_filter_is_the_same_in_another_process(wfl):
    wfl.define("words", pa.table({"word": ["wet", "slow", "dry"]}))
    test = wfl.evaluate("words.filter(word IN bloom(['wet', 'dry'], 1e-9))").plan()
    program = (
        "import pickle, sys; stage = pickle.load(sys.stdin.buffer); "
        "print(*stage.function(stage.source.table.to_batches()[0])['word'])"
    )
    printed = subprocess.check_output(
        [sys.executable, "-c", program],
        input=cloudpickle.dumps(test),
        env={**os.environ, "PYTHONHASHSEED": "7"},
    )
    assert printed.split() == [b"wet", b"dry"]


@pytest.mark.parametrize("size", [5, 5_000])
def test_a_dictionary_of_any_size(wfl, size):
    wfl.evaluate(f"squares = dict(string(range({size})), range({size}) * range({size}))")
    assert wfl.column("squares[x]", x=["3", "x", None, "0"]) == [9, None, None, 0]


def test_a_map_field(wfl):
    maps = pa.array([{"a": 1, "b": 2}, None, {}, {"b": 3}], pa.map_(pa.string(), pa.int64()))
    assert wfl.column("m['b']", m=maps) == [2, None, None, 3]
    assert wfl.column("m[keys(m)]", m=maps) == [[1, 2], None, [], [3]]
    assert wfl.column("values(m)", m=maps) == [[1, 2], None, [], [3]]


def test_a_dictionary_refuses_a_key_twice(wfl):
    with pytest.raises(InputError, match="the key 'a' occurs twice"):
        wfl.evaluate("dict(['a', 'a'], [1, 2])")
