"""Records that folds change, dates at the calendar's ends, and very many windows at once."""

from collections import Counter
from datetime import UTC, datetime
from decimal import Decimal
from numbers import Real
from random import Random

import pyarrow as pa
import pytest

import pointstamp as ps
from pointstamp.eventtime.windows.columns import cutters
from tests.eventtime.windows.helpers import FORMS, counting, flat, keyed_as
from tests.simulation import simulate


@pytest.mark.parametrize("kind", [ps.Sliding(10, 5), ps.Count(2, 1)])
@pytest.mark.parametrize("form", ["folded columns", "rows"])
def test_a_fold_that_changes_a_record_spoils_no_other_window(kind, form):
    flow = ps.Dataflow()
    events = flow.events("in", {"key": str, "at": int, "parts": pa.list_(pa.int64())}, time="at")
    windows = keyed_as(form, events).window(kind)
    windows.fold(0, lambda total, row: total + row[2].pop()).output("out")
    result = simulate(flow, {"in": [[("a", 7, [100, 1]), ("a", 8, [100, 2])]]}, seed=1)
    expected = [3, 3] if isinstance(kind, ps.Sliding) else [3, 2]
    assert [window[3] for window in flat(result["out"])] == expected


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(
    ("at", "reached"),
    [(datetime(9999, 12, 31, 23, 59, 59), "10000-01-01"), (datetime(1, 1, 1), "0000-12-31")],
)
def test_a_window_beyond_the_calendar_is_refused_in_one_line(form, at, reached):
    flow = ps.Dataflow()
    events = flow.events("in", {"key": str, "at": datetime}, time="at")
    windows = keyed_as(form, events).window(ps.Sliding("2h", "1h"))
    (windows.aggregate(n="count") if form == "columns" else windows.count()).output("out")
    run = ps.run if form == "rows" and at.year > 1 else simulate
    with pytest.raises(ps.InputError, match=f"{reached}.* the years 1 to 9999") as refusal:
        run(flow, {"in": [[("a", at.replace(tzinfo=UTC))]]})
    assert "\n" not in str(refusal.value)


def test_a_unit_on_integer_times_is_told_how_to_have_dates():
    with pytest.raises(ps.FlowError, match="delay='0s'"):
        ps.Dataflow().events("in", time="at").key_by().window(ps.Tumbling("1h"))


@pytest.mark.parametrize("step", ["soon", "", 0, -1, 1.5, True, [5]])
@pytest.mark.parametrize("kind", [ps.Sliding, ps.Count])
def test_junk_as_a_step_is_refused(kind, step):
    with pytest.raises(ps.FlowError, match="step"):
        counting("columns", kind(10, step))


def test_a_column_may_be_a_key_and_be_aggregated_twice():
    flow = ps.Dataflow()
    windows = flow.events("in", {"at": int}, time="at").key_by("at").window(ps.Tumbling(10))
    windows.aggregate(a=("at", "sum"), b=("at", "sum"), c=("at", "max")).output("out")
    assert simulate(flow, {"in": [[(3,), (3,)]]})["out"] == {0: [(3, 0, 10, 6, 6, 3)]}


def test_decimals_of_any_scale_and_other_numbers_add_up_exactly():
    def table(rows, kind):
        keys, values = zip(*rows, strict=True)
        return pa.record_batch({"key": keys, "at": [1] * len(rows), "n": pa.array(values, kind)})

    big = Decimal("12345678901234567.89")
    batches = [
        table([("a", big), ("b", Decimal("0.10")), ("c", Decimal("0.25"))], pa.decimal128(20, 2)),
        table([("b", Decimal("-0.205"))], pa.decimal128(5, 3)),
        table([("a", 1), ("d", 2)], pa.int64()),
        table([("c", 0.5)], pa.float64()),
    ]
    flow = ps.Dataflow()
    events = flow.events("in", {"key": str, "at": int, "n": Real}, time="at")
    windows = events.key_by("key").window(ps.Tumbling(10))
    windows.aggregate(sum=("n", "sum"), mean=("n", "mean")).output("out")
    result = ps.run(flow, {"in": batches})
    assert [(str(row[3]), row[4]) for row in flat(result["out"])] == [
        ("12345678901234568.89", float((big + 1) / 2)),
        ("-0.105", -0.0525),
        ("0.75", 0.375),
        ("2", 2.0),
    ]


@pytest.mark.parametrize("seed", range(8))
def test_windows_are_published_a_few_at_a_time(monkeypatch, seed):
    sizes, overlapping = [], cutters.GridCutter._overlapping

    def measured(*arguments):
        windows = overlapping(*arguments)
        sizes.append(len(windows))
        return windows

    random, size, step = Random(seed), 200, 3
    times = sorted(random.sample(range(-900, 900), 12))
    times.insert(6, times[5] - 2)
    rows = [(random.choice("ab"), at, 0) for at in times]
    expected = Counter(
        (key, start, start + size)
        for key, at, _ in rows
        for start in range(at - size + 1, at + 1)
        if start % step == 0
    )
    options = {"allowance": 5} if seed % 2 else {"delay": 5}
    monkeypatch.setattr(cutters, "WINDOWS_AT_ONCE", 30)
    monkeypatch.setattr(cutters.GridCutter, "_overlapping", measured)
    flow = counting("columns", ps.Sliding(size, step), **options)
    result = simulate(flow, {"events": [rows[:8], rows[8:]]}, workers=1 + seed % 3, seed=seed)
    found = flat(result["windows"])
    assert len({row[:3] + row[4:] for row in found}) == len(found)
    assert {row[:3]: row[3] for row in found} == expected
    assert 0 < max(sizes) <= 30
