"""Windows case by case, in this process."""

import math
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from itertools import permutations
from numbers import Real

import pyarrow as pa
import pytest

import pointstamp as ps
import pointstamp_checker
from tests.eventtime.windows.helpers import COLUMNS, FORMS, counting, flat, same
from tests.simulation import simulate

each_form = pytest.mark.parametrize("form", FORMS)


def at(*times, key="a"):
    return [(key, time, 1) for time in times]


def windows(flow, *epochs, **shape):
    return simulate(flow, {"events": list(epochs)}, **shape)["windows"]


def aggregated(kind, values, *functions):
    """The aggregates of one window that has all these values, each in an epoch of its own."""
    flow = ps.Dataflow()
    events = flow.events("events", {"at": int, "v": kind}, time="at")
    results = events.key_by().window(ps.Tumbling(10)).aggregate({f: ("v", f) for f in functions})
    results.output("windows")
    ((_, _, *found),) = flat(windows(flow, *([(1, value)] for value in values)))
    return found


@each_form
def test_the_end_of_the_input_closes_what_is_open(form):
    found = windows(counting(form, ps.Tumbling(10)), at(-1, 1, 5), at(9), at(10), at(12))
    assert found == {0: [("a", -10, 0, 1)], 2: [("a", 0, 10, 3)], 3: [("a", 10, 20, 2)]}


@each_form
def test_a_record_between_two_sessions_joins_them(form):
    for times in permutations([0, 8, 4]):
        found = windows(counting(form, ps.Session(5), delay=8), *(at(time) for time in times))
        assert flat(found) == [("a", 0, 13, 3)]


@each_form
def test_a_record_at_a_session_s_very_end_starts_another(form):
    assert flat(windows(counting(form, ps.Session(5)), at(0, 5))) == [
        ("a", 0, 5, 1),
        ("a", 5, 10, 1),
    ]


@each_form
def test_a_step_need_not_divide_the_size(form):
    found = windows(counting(form, ps.Sliding(10, 3)), at(11))
    assert flat(found) == [("a", 3, 13, 1), ("a", 6, 16, 1), ("a", 9, 19, 1)]


@each_form
def test_a_step_longer_than_the_size_leaves_records_out(form):
    assert flat(windows(counting(form, ps.Sliding(2, 5)), at(2, 4), at(6, 7))) == [("a", 5, 7, 1)]


@each_form
def test_a_merged_session_retracts_those_that_it_replaces(form):
    found = windows(counting(form, ps.Session(5), allowance=20), at(0, 8, 20), at(4), at(5), [])
    assert found == {
        0: [("a", 0, 5, 1, 0, False), ("a", 8, 13, 1, 0, False)],
        1: [("a", 0, 13, 3, 0, False), ("a", 0, 5, 1, 1, True), ("a", 8, 13, 1, 1, True)],
        2: [("a", 0, 13, 4, 1, False)],
        3: [("a", 20, 25, 1, 0, False)],
    }


@each_form
@pytest.mark.parametrize("kind", [ps.Tumbling(2**60), ps.Session(2**60)])
def test_the_farthest_times_and_the_longest_durations(form, kind):
    far = 2**62 - 1
    found = windows(counting(form, kind, delay=2**60, allowance=2**60), at(-far, far))
    starts = [-far, far] if isinstance(kind, ps.Session) else [-(2**62), 3 * 2**60]
    assert flat(found) == [("a", start, start + 2**60, 1, 0, False) for start in starts]


@pytest.mark.parametrize("in_columns", [False, True])
def test_windows_of_dates_chain_under_the_same_key(run, in_columns):
    start = datetime(1969, 12, 31, 23, tzinfo=UTC)
    rows = [("a", start + timedelta(minutes=minutes), 1) for minutes in (0, 0, 59, 60)]
    flow = ps.Dataflow()
    events = flow.events("events", COLUMNS | {"at": datetime}, time="at")
    minutes = events.key_by("key").window(ps.Tumbling("1m"))
    counts = minutes.aggregate(n="count") if in_columns else minutes.count()
    hours = counts.map(lambda row: row[3]).key_by().window(ps.Tumbling(timedelta(hours=1)))
    hours.collect().output("windows")
    first, second, third = (start + timedelta(hours=n) for n in range(3))
    found = run(flow, {"events": [rows[:2], rows[2:]]})["windows"]
    assert flat(found) == [("a", first, second, [2, 1]), ("a", second, third, [1])]


def test_each_window_has_its_own_copy_of_the_initial_value():
    flow = ps.Dataflow()
    keyed = flow.events("events", COLUMNS, time="at").key_by("key")
    keyed.window(ps.Tumbling(10)).fold([], lambda times, row: times.__iadd__(row[1:2])).output(
        "windows"
    )
    assert flat(windows(flow, at(1, 12))) == [("a", 0, 10, [1]), ("a", 10, 20, [12])]


@pytest.mark.parametrize("key", ["key", len])
def test_a_fold_that_fails_names_the_record(key):
    flow = ps.Dataflow()
    keyed = flow.events("events", COLUMNS, time="at").key_by(key)
    keyed.window(ps.Tumbling(10)).fold(1, lambda total, row: total / row[1]).output("windows")
    with pytest.raises(ps.JobError, match=r"(?s)ZeroDivisionError.*\('a', 0, 1\)"):
        windows(flow, at(-1, 0, 1))


def test_formulas_keep_times_and_order(run):
    flow = ps.Dataflow()
    events = flow.events("events", time="at").to_columns(COLUMNS)
    odd = events.where(ps.column("value") > 0).derive(
        twice=ps.column("value") * 2, at=lambda b: b["value"]
    )
    keyed = odd.select("key", {"v": "twice"}, "at").key_by("key", "at")
    keyed.window(ps.Tumbling(10)).aggregate(total=("v", "sum")).output("windows")
    rows = [("a", 1, 3), ("a", 2, 0), ("a", 3, 3), ("a", 4, 5), ("b", 14, 3)]
    found = run(flow, {"events": [[dict(zip(COLUMNS, row, strict=True)) for row in rows]]})
    assert flat(found["windows"]) == [("a", 3, 0, 10, 12), ("a", 5, 0, 10, 10), ("b", 3, 10, 20, 6)]


@pytest.mark.parametrize("kind", [ps.Count(4), ps.Tumbling(10)])
def test_branches_that_rank_their_rows_differently_meet_in_order(run, kind):
    flow = ps.Dataflow()
    events = flow.events("events", COLUMNS, time="at")
    negated = events.map(lambda row: (*row[:2], -row[2])).to_columns(COLUMNS)
    both = negated.concat(events).key_by("key").window(kind)
    both.fold((), lambda values, row: (*values, row[2])).values().map(lambda w: w[3:]).output(
        "folded"
    )
    both.aggregate(most=("value", "max")).select("most").output("most")
    found = run(flow, {"events": [[("a", 1, 1), ("a", 1, 2), ("a", 1, 3)]]})
    is_count = isinstance(kind, ps.Count)
    same(found["folded"], [[(-1, -2, -3, 1)], [(2, 3)]] if is_count else [[(-1, -2, -3, 1, 2, 3)]])
    same(found["most"], [[1], [3]] if is_count else [[3]])


@pytest.mark.parametrize(
    ("kind", "values", "functions", "expected"),
    [
        (int, [2**63 - 1, 2**63 - 1, -(2**63), -5], "sum", [2**63 - 7]),
        (Real, [2**63 - 1, 2**63 - 1], "sum mean", [Decimal(2**64 - 2), 2.0**63]),
        (Real, [2**60 + 1, 0.5, 0.5], "max min sum", [2**60 + 1, 0.5, 2.0**60]),
        (pa.uint64(), [2**64 - 1, 2**64 - 1], "mean max", [2.0**64, 2**64 - 1]),
        (float, [1e308, 1e308, -1e308, 5e-324], "sum", [1e308]),
        (float, [1e16, 1.0, -1e16], "sum", [1.0]),
        (float, [0.0, -0.0], "sum min", [0.0, 0.0]),
        (float, [math.inf, 1.0], "sum mean", [math.inf, math.inf]),
        (float, [math.inf, -math.inf], "sum", [math.nan]),
        (float, [math.nan, 2.0, None], "sum min max count", [math.nan, 2.0, 2.0, 2]),
        (bool, [True, False, True, None], "sum min", [2, False]),
        (str, ["b", None, "a"], "min max", ["a", "b"]),
        (
            pa.decimal128(9, 2),
            [Decimal("0.10"), None, Decimal("-0.35")],
            "sum mean",
            [Decimal("-0.25"), -0.125],
        ),
        (int, [None], "sum min mean count", [None, None, None, 0]),
    ],
)
def test_aggregates_at_the_edges_of_their_types(kind, values, functions, expected):
    assert repr(aggregated(kind, values, *functions.split())) == repr(expected)


@pytest.mark.parametrize(
    ("kind", "values", "cause"),
    [
        (int, [2**63 - 1, 1], "does not fit in a 64-bit integer"),
        (float, [1e308, 1e308], "does not fit in a float"),
        (str, ["1"], "cannot take the sum of 'v', which is text"),
    ],
)
def test_a_sum_that_cannot_be_had_fails(kind, values, cause):
    with pytest.raises(ps.JobError, match=cause):
        aggregated(kind, values, "sum")


@pytest.mark.parametrize(
    ("build", "cause"),
    [
        (lambda keyed: keyed.window(ps.Sliding(100_001, 1)), "100,001 windows.*limit is 100,000"),
        (lambda keyed: keyed.window(ps.Count(10**6, 2)), "500,000 windows"),
        (lambda keyed: keyed.window(ps.Tumbling(0)), "size must be more than 0"),
        (lambda keyed: keyed.window(ps.Session("5s")), "gap is '5s', but the times are integers"),
        (lambda keyed: keyed.window(ps.Count("5s")), "a number of records"),
        (lambda keyed: keyed.window(10), "takes a Tumbling"),
        (lambda keyed: keyed.window(ps.Count(2)).aggregate(end="count"), "two columns named 'end'"),
        (lambda keyed: keyed.window(ps.Count(2)).aggregate(n=("v", "sum")), "no column 'v'"),
        (lambda keyed: keyed.window(ps.Count(2)).count().select("key"), "needs events in columns"),
        (lambda keyed: keyed.window(ps.Count(2)).fold(max, 0), "an initial value and then"),
    ],
)
def test_what_cannot_work_is_refused_as_the_flow_is_built(build, cause):
    with pytest.raises(ps.FlowError, match=cause):
        build(ps.Dataflow().events("events", COLUMNS, time="at").key_by("key"))


@each_form
def test_the_checker_finds_no_schedule_or_crash_that_changes_a_window(form):
    inputs = {"events": [[*at(1, key="b"), *at(4, 6)], at(11)]}
    expected = {
        "windows": {
            0: [("a", -5, 5, 1), ("b", -5, 5, 1)],
            1: [("a", 0, 10, 2), ("b", 0, 10, 1), ("a", 5, 15, 2), ("a", 10, 20, 1)],
        }
    }
    flow = counting(form, ps.Sliding(10, 5))
    assert pointstamp_checker.check(
        flow, crashes=1, seed=1, inputs=inputs, expected=expected, schedules=4
    )
