from datetime import UTC, datetime
from operator import itemgetter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import pointstamp as ps
from tests.eventtime.helpers import cut, everything, shapes
from tests.simulation import simulate

COLUMNS = {"id": int, "sensor": str, "at": int}


def times(**options):
    flow = ps.Dataflow()
    events = flow.events("times", time=lambda time: time, late="late", **options)
    events.output("on time")
    events.watermarks().output("watermarks")
    return flow


def two_inputs():
    flow = ps.Dataflow()
    both = flow.events("a", time=int).concat(flow.events("b", time=int), name="both")
    both.output("on time")
    both.watermarks().output("watermarks")
    return flow


def late_in_sequence(rows, lag):
    greatest, late = {}, []
    for row in rows:
        _, sensor, at = row
        if at < greatest.get(sensor, at) - lag:
            late.append(row)
        greatest[sensor] = max(at, greatest.get(sensor, at))
    return late


@settings(max_examples=120)
@given(
    readings=st.lists(st.tuples(st.sampled_from("xyz"), st.integers(-5, 20)), max_size=25),
    delay=st.integers(0, 6),
    allowance=st.sampled_from([0, 0, 3]),
    columns=st.sampled_from([None, COLUMNS]),
    shape=shapes,
    data=st.data(),
)
def test_lateness_is_what_a_sequential_reader_of_each_partition_finds(
    readings, delay, allowance, columns, shape, data
):
    rows = [(number, *reading) for number, reading in enumerate(readings)]
    flow = ps.Dataflow()
    flow.events(
        "rows",
        columns,
        time="at" if columns else itemgetter(2),
        partition="sensor" if columns else itemgetter(1),
        partitions=["x", "y", "z"],
        delay=delay,
        allowance=allowance,
    ).output("on time")
    result = simulate(flow, {"rows": data.draw(cut(rows))}, **shape)
    late = late_in_sequence(rows, delay + allowance)
    assert sorted(everything(result["rows.late"])) == late
    assert sorted(everything(result["on time"])) == [row for row in rows if row not in late]


def test_the_watermark_is_the_greatest_time_less_the_delay(run):
    result = run(times(delay=2), {"times": [[1, 5, 12], [11, 9], [30], []]})
    assert result["watermarks"] == {0: [10], 2: [28]}
    assert result["late"] == {1: [9]}


def test_the_watermark_waits_for_a_partition_that_has_not_spoken(run):
    epochs = [[7], [ps.FromPartition(1), 3], [9], []]
    assert run(times(partitions=[0, 1]), {"times": epochs})["watermarks"] == {1: [3], 2: [7]}


@pytest.mark.parametrize("order", [(0, 1), (1, 0)])
def test_when_all_partitions_are_idle_the_watermark_is_the_greatest(run, order):
    epochs = [[5, ps.FromPartition(1), 4], *([ps.Idle(each)] for each in order), []]
    assert everything(run(times(), {"times": epochs})["watermarks"]) == [4, 5]


@pytest.mark.parametrize("order", ["ab", "ba"])
def test_when_all_inputs_are_idle_the_watermark_is_the_greatest(run, order):
    inputs = {"a": [[5], [], [], []], "b": [[4], [], [], []]}
    for epoch, name in enumerate(order, 1):
        inputs[name][epoch] = [ps.Idle()]
    assert everything(run(two_inputs(), inputs)["watermarks"]) == [4, 5]


def test_a_partition_that_returns_takes_the_watermark_already_released(run):
    epochs = [[20, ps.FromPartition(1), 4, ps.Idle()], [10, 21], [ps.FromPartition(0), 30], []]
    result = run(times(), {"times": epochs})
    assert result["late"] == {1: [10]}
    assert result["watermarks"] == {0: [20], 2: [21]}


def test_what_a_returning_input_has_behind_the_others_is_set_aside_where_they_meet(run):
    result = run(two_inputs(), {"a": [[20], [], []], "b": [[4, ps.Idle()], [10, 25], []]})
    assert (result["b.late"], result["both.late"]) == ({}, {1: [10]})
    assert sorted(everything(result["on time"])) == [4, 20, 25]


def test_an_input_that_has_ended_does_not_end_one_that_is_idle(run):
    result = run(two_inputs(), {"a": [[8]], "b": [[4, ps.Idle()], [9], []]})
    assert result["watermarks"] == {0: [8], 1: [9]}
    assert result["both.late"] == {}


def test_a_partition_that_has_ended_is_not_waited_for(run):
    epochs = [[3, ps.FromPartition(1), 9], [ps.Ended(0)], []]
    assert run(times(), {"times": epochs})["watermarks"] == {0: [3], 1: [9]}


def test_a_partition_without_records_may_have_any_name(run):
    epochs = [[3, ps.Ended("reader 1")], [4], []]
    assert run(times(), {"times": epochs})["watermarks"] == {0: [3], 1: [4]}


def test_without_a_delay_only_the_injector_moves_the_watermark(run):
    epochs = [[50, 1], [3, ps.Watermark(10), 4, 10], [ps.Watermark(6)], []]
    result = run(times(delay=None), {"times": epochs})
    assert result["watermarks"] == {1: [10]}
    assert result["late"] == {1: [4]}


def test_with_dates_the_watermark_is_a_date(run):
    epochs = [["2024-01-01T01:00:30+01:00", "2024-01-01T00:00:19Z"], []]
    result = run(times(delay="10s"), {"times": epochs})
    assert result["watermarks"] == {0: [datetime(2024, 1, 1, 0, 0, 20, tzinfo=UTC)]}
    assert result["late"] == {0: ["2024-01-01T00:00:19Z"]}


def test_late_rows_can_keep_the_form_in_which_they_were_read(run):
    flow = ps.Dataflow()
    events = flow.events("rows", {"at": int}, time="at", late_as_read=True)
    events.late.map(itemgetter("note")).output("notes")
    result = run(flow, {"rows": [[{"at": "9", "note": "a"}, {"at": "007", "note": "b"}]]})
    assert result == {"rows.late": {0: [{"at": "007", "note": "b"}]}, "notes": {0: ["b"]}}


@pytest.mark.parametrize(
    ("epoch", "cause"),
    [
        ([1.5], "input 'times': the event time 1.5 is not an integer"),
        ([datetime(2024, 1, 1)], "delay='0s'"),
        ([1, ps.FromPartition("b"), 2], "must all be integers, or all be text"),
        ([ps.Watermark("soon")], "input 'times'"),
    ],
)
def test_bad_input_is_refused_with_its_cause(epoch, cause):
    with pytest.raises(ps.InputError, match=cause):
        simulate(times(), {"times": [epoch]})


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"time": "when"}, "not among the columns id, sensor, at"),
        ({"time": 2}, "a column's name or a function"),
        ({"time": "at", "delay": "5s"}, "the times are integers"),
        ({"time": "at", "idle_after": 0}, "more than 0 seconds"),
        ({"time": "at", "partitions": "xy"}, "a list"),
    ],
)
def test_a_bad_declaration_is_refused(options, cause):
    with pytest.raises(ps.FlowError, match=cause):
        ps.Dataflow().events("rows", COLUMNS, **options)
