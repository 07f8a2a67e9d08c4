"""Every kind of window, on rows and on columns, against the brute-force oracle."""

import math
import os
from fractions import Fraction
from itertools import accumulate, pairwise
from numbers import Real

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import pointstamp as ps
from pointstamp.eventtime.sortable import sortable
from tests.eventtime.windows import oracle
from tests.eventtime.windows.helpers import COLUMNS, IS_THOROUGH, flat, same
from tests.simulation import simulate

EXAMPLES = int(os.environ.get("POINTSTAMP_WINDOW_EXAMPLES", 30 if IS_THOROUGH else 8))
examples = settings(max_examples=EXAMPLES)
lengths = st.integers(1, 8)
KINDS = {
    "tumbling": st.builds(ps.Tumbling, lengths),
    "sliding": st.builds(ps.Sliding, lengths, lengths),
    "session": st.builds(ps.Session, lengths),
    "count": st.builds(ps.Count, st.integers(1, 4), st.none() | st.integers(1, 5)),
}
each_kind = pytest.mark.parametrize("kind", KINDS)
with_and_without_allowance = pytest.mark.parametrize("most_allowed", [0, 15])
AGGREGATES = {"n": "count"} | {f: ("value", f) for f in ("count", "sum", "min", "max", "mean")}
small_values = st.none() | st.integers(-9, 9)


@st.composite
def streams(draw, values=small_values):
    """Records whose times drift upwards from below 0, and the same records cut into epochs."""
    row = st.tuples(
        st.sampled_from("aaab") | st.none(), st.integers(0, 3), st.integers(0, 12), values
    )
    rows = draw(st.lists(row, min_size=draw(st.sampled_from([0, 12, 24])), max_size=30))
    clock = accumulate(row[1] for row in rows)
    records = [(k, now - lag - 9, v) for now, (k, _, lag, v) in zip(clock, rows, strict=True)]
    cuts = sorted(draw(st.lists(st.integers(0, len(records)), max_size=8)))
    return records, [records[a:b] for a, b in pairwise([0, *cuts, len(records)])]


shapes = st.fixed_dictionaries(
    {
        "workers": st.integers(1, 4),
        "optimise": st.booleans(),
        "seed": st.integers(0, 99),
        "batch_size": st.sampled_from([1, 3, 50]),
    }
)


def timing(data, most_allowed):
    allowance = data.draw(st.integers(1, most_allowed)) if most_allowed else 0
    return {"delay": data.draw(st.integers(0, 8)), "allowance": allowance}


def summary(values):
    known = [value for value in values if value is not None]
    if not known:
        return len(values), 0, None, None, None, None
    total = sum(map(Fraction, known))
    rounded = float(total) if any(isinstance(value, float) for value in known) else int(total)
    return len(values), len(known), rounded, min(known), max(known), float(total / len(known))


def summarised(results):
    return [(*result[:3], *summary(result[3]), *result[4:]) for result in results]


@each_kind
@with_and_without_allowance
@examples
@given(stream=streams(), shape=shapes, in_columns=st.booleans(), data=st.data())
def test_a_fold_gets_values_in_order(kind, most_allowed, stream, shape, in_columns, data):
    (records, epochs), kind, options = stream, data.draw(KINDS[kind]), timing(data, most_allowed)
    flow = ps.Dataflow()
    if in_columns:
        key = data.draw(st.sampled_from(["key", lambda row: row[0]]))
        keyed = flow.events("events", COLUMNS, time="at", **options).key_by(key)
    else:
        keyed = flow.events("events", time=lambda row: row[1], **options).key_by(lambda row: row[0])
    keyed.window(kind).fold((), lambda values, row: (*values, row[2])).output("windows")
    found = simulate(flow, {"events": epochs}, **shape)
    results, late = oracle.expected(kind, records, **options)
    same(found["windows"], [(*r[:3], tuple(r[3]), *r[4:]) for r in results])
    same(found["events.late"], late)


@each_kind
@with_and_without_allowance
@examples
@given(stream=streams(), shape=shapes, from_rows=st.booleans(), data=st.data())
def test_aggregates_of_columns(kind, most_allowed, stream, shape, from_rows, data):
    (records, epochs), kind, options = stream, data.draw(KINDS[kind]), timing(data, most_allowed)
    flow = ps.Dataflow()
    if from_rows:
        events = flow.events("events", time=lambda row: row[1], **options).to_columns(COLUMNS)
    else:
        events = flow.events("events", COLUMNS, time="at", **options)
    events.key_by("key").window(kind).aggregate(AGGREGATES).output("windows")
    found = simulate(flow, {"events": epochs}, **shape)
    same(found["windows"], summarised(oracle.expected(kind, records, **options)[0]))


floats = st.floats(-1e300, 1e300).map(lambda number: number + 0.0) | st.sampled_from([0.1, 1e16])
halves = st.integers(-9, 9).map(lambda whole: whole + 0.5)


large = st.integers(-(2**58), 2**58)


@pytest.mark.parametrize(
    ("column", "values"),
    [(float, floats), (Real, small_values | halves | large), (int, large)],
    ids=["floats", "integers among floats", "large integers"],
)
@examples
@given(kind=st.one_of(*KINDS.values()), shape=shapes, data=st.data())
def test_sums_are_exact_and_rounded_once(column, values, kind, shape, data):
    records, epochs = data.draw(streams(values))
    flow = ps.Dataflow()
    events = flow.events("events", COLUMNS | {"value": column}, time="at", delay=9)
    events.key_by("key").window(kind).aggregate(AGGREGATES).output("windows")
    found = simulate(flow, {"events": epochs}, **shape)
    same(found["windows"], summarised(oracle.expected(kind, records, delay=9)[0]))


@each_kind
@examples
@given(stream=streams(), shape=shapes, allowance=st.sampled_from([0, 9]), data=st.data())
def test_rows_and_columns_publish_in_the_same_epochs_and_order(
    kind, stream, shape, allowance, data
):
    flow, kind = ps.Dataflow(), data.draw(KINDS[kind])
    windows = (
        flow.events("events", COLUMNS, time="at", allowance=allowance).key_by("key").window(kind)
    )
    for form, results in ("rows", windows.count()), ("columns", windows.aggregate(n="count")):
        results = results.map(tuple)
        results.records().output(form)
        results.key_by(lambda _: 0).window(ps.Count(1000)).collect().output(f"{form} in order")
    found = simulate(flow, {"events": stream[1]}, **shape)
    assert found["rows"] == found["columns"]
    assert flat(found["rows in order"]) == flat(found["columns in order"])
    for key, result, timestamp in flat(found["rows"]):
        assert (key, timestamp) == (result[0], result[2] - 1)


numbers = (
    st.integers() | st.integers(2**62, 2**62 + 9) | st.floats(allow_nan=False) | st.decimals(-9, 9)
)
orders = st.tuples(
    st.sampled_from([0, 1, math.inf]), st.lists(st.text("a\0é", max_size=2)), numbers
)


@given(orders, orders)
def test_an_order_s_bytes_compare_as_it_does(one, other):
    assert (sortable(one) < sortable(other), sortable(one) == sortable(other)) == (
        one < other,
        one == other,
    )
