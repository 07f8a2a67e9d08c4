from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import pointstamp as ps
from pointstamp.eventtime.joins import rows
from pointstamp.eventtime.joins.interval import IntervalJoin
from tests.eventtime.helpers import cut, everything, shapes
from tests.eventtime.joins import oracle
from tests.eventtime.joins.flows import (
    KEY,
    assert_none_is_behind_the_watermark,
    dense,
    joining,
    keyed,
    pairs_of,
    records,
    simulate,
    timings,
)


def within(lower, upper, **options):
    return lambda left, right: left.interval_join(right, lower, upper, **options)


@settings(max_examples=60)
@given(
    sides=st.tuples(records(), records(100)),
    timing=st.tuples(timings, timings),
    lower=st.integers(-6, 4),
    width=st.integers(0, 6),
    how=st.sampled_from(list(oracle.JOINS)),
    inclusive=st.sampled_from(["both", "lower", "upper", "neither"]),
    has_columns=st.booleans(),
    shape=shapes,
    data=st.data(),
)
def test_it_equals_a_range_join_in_sql(
    sides, timing, lower, width, how, inclusive, has_columns, shape, data
):
    upper = lower + width + 2 * (inclusive != "both")
    flow = joining(within(lower, upper, how=how, inclusive=inclusive), *timing, has_columns)
    inputs = {"left": data.draw(cut(sides[0])), "right": data.draw(cut(sides[1]))}
    outputs = simulate(flow, inputs, **shape)
    kept = [oracle.not_late(s, sum(t.values())) for s, t in zip(sides, timing, strict=True)]
    assert pairs_of(outputs) == oracle.interval_join(*kept, lower, upper, how, inclusive)
    assert_none_is_behind_the_watermark(outputs, max(each["allowance"] for each in timing))


@pytest.mark.parametrize("allowances", [(0, 6), (6, 0), (3, 5)])
def test_it_equals_sql_when_many_records_are_late(allowances):
    (first, left), (second, right) = dense(1), dense(2)
    flow = joining(within(-2, 1, how="outer"), *({"allowance": n} for n in allowances))
    expected = oracle.interval_join(
        *map(oracle.not_late, (first, second), allowances), -2, 1, "outer"
    )
    assert pairs_of(simulate(flow, {"left": left, "right": right}, batch_size=None)) == expected


class Listing(ps.Computation):
    def on_record(self, record):
        self.state = [*(self.state or []), record.value]
        self.set_timer("end", 1000)

    def on_timer(self, timer):
        self.produce(self.state)
        self.state = None


@settings(max_examples=30)
@given(sides=st.tuples(records(), records(100)), timing=timings, shape=shapes, data=st.data())
def test_what_follows_gets_the_pairs_in_one_order(sides, timing, shape, data):
    flow = ps.Dataflow()
    left, right = keyed(flow, "left", **timing), keyed(flow, "right", **timing)
    pairs = left.interval_join(right, -2, 3, how="outer")
    pairs.key_by(lambda pair: 0).compute(Listing).output("list")
    at_once = simulate(flow, {"left": [sides[0]], "right": [sides[1]]}, workers=1)
    inputs = {"left": data.draw(cut(sides[0])), "right": data.draw(cut(sides[1]))}
    assert everything(simulate(flow, inputs, **shape)["list"]) == everything(at_once["list"])


def test_a_pair_is_sent_at_once_and_an_unmatched_record_holds_the_watermark(run):
    left = [[(1, 10, 1), (2, 11, 2)], [ps.Watermark(16)], [ps.Watermark(17)], []]
    right = [[(1, 12, 3)], [ps.Watermark(16)], [ps.Watermark(17)], []]
    outputs = run(joining(within(0, 5, how="left")), {"left": left, "right": right})
    assert outputs["pairs"] == {0: [(1, 1, 3, 12)], 2: [(2, 2, None, 11)]}
    assert outputs["watermarks"] == {0: [11], 2: [17]}


def test_a_record_is_not_called_unmatched_while_a_late_partner_may_come(run):
    left = [[(1, 10, 1), ps.Watermark(99)], [], []]
    right = [[(2, 20, 2)], [(1, 10, 3), (1, 9, 4)], []]
    flow = joining(within(-1, 0, how="left"), right={"allowance": 10})
    outputs = run(flow, {"left": left, "right": right})
    assert (outputs["pairs"], outputs["right.late"]) == ({1: [(1, 1, 3, 10)]}, {1: [(1, 9, 4)]})


def test_a_stream_of_dates_joins_itself(run):
    noon, minute = datetime(2024, 1, 1, 12, tzinfo=UTC), timedelta(minutes=1)
    flow = ps.Dataflow()
    visits = flow.events("in", {"user": str, "at": datetime}, time="at").key_by("user")
    pairs = visits.interval_join(visits, "-2m", 0, inclusive="lower")
    pairs.map(lambda pair: (pair[0][1].minute, pair[1][1].minute)).output("out")
    outputs = run(flow, {"in": [[("a", noon + n * minute) for n in (0, 2, 3, 6)]]})
    assert everything(outputs["out"]) == [(2, 0), (3, 2)]


def test_changing_one_pair_changes_no_other(run):
    flow = ps.Dataflow()
    pairs = keyed(flow, "left").interval_join(keyed(flow, "right"), 0, 9)
    pairs.map(lambda pair: pair[0].pop()).output("out")
    inputs = {"left": [[[1, 0, "a"]], [], []], "right": [[(1, 1, 0), (1, 2, 0)], [(1, 3, 0)]]}
    assert everything(run(flow, inputs)["out"]) == ["a"] * 3


def test_state_follows_the_interval(monkeypatch):
    sizes, visit = [], IntervalJoin.visit

    def measured(self, key, slot, events, report):
        visit(self, key, slot, events, report)
        sizes.append(sum(len(side.rows) + len(side._owed) for side in slot.state or ()))

    monkeypatch.setattr(IntervalJoin, "visit", measured)
    left = [[(0, time, 1) for time in range(n, n + 10, 2)] for n in range(0, 600, 10)]
    right = [[(0, n, 2)] for n in range(0, 600, 10)]
    simulate(joining(within(-3, 3, how="outer")), {"left": left, "right": right})
    assert 0 < max(sizes) < 20


def test_a_hot_key_costs_what_its_matches_do(monkeypatch):
    looks = []
    monkeypatch.setattr(rows, "_timestamp_of", lambda row: looks.append(1) or row.timestamp)
    count = 3000
    ahead = [(0, time, time) for time in range(count)]
    behind = [ahead[start : start + 100] for start in range(0, count, 100)]
    inputs = {"left": [ahead], "right": behind}
    outputs = simulate(joining(within(0, 0, how="outer")), inputs, batch_size=None)
    assert len(pairs_of(outputs)) == count
    assert len(looks) < 40 * count


@pytest.mark.parametrize(
    ("join", "message"),
    [
        (within(3, 2), "empty interval, from 3 to 2"),
        (within(2, 2, inclusive="lower"), "empty interval"),
        (within(0, "5s"), "upper is '5s', but the times are integers"),
        (within(0, 1, how="full"), "how must be one of 'inner', 'left', 'right', 'outer'"),
        (within(0, 1, inclusive=True), "inclusive must be one of"),
        (lambda left, right: left.interval_join(KEY, 0, 1), "needs the result of key_by"),
    ],
)
def test_mistakes_are_refused(join, message):
    with pytest.raises(ps.FlowError, match=message):
        joining(join)
