import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import pointstamp as ps
from pointstamp.eventtime.joins.table import TableJoin
from tests.eventtime.helpers import cut, everything, shapes
from tests.eventtime.joins import oracle
from tests.eventtime.joins.flows import (
    COLUMNS,
    ID,
    KEY,
    assert_none_is_behind_the_watermark,
    dense,
    joining,
    keyed,
    pairs_of,
    publish,
    records,
    simulate,
    timings,
)


def as_of(**options):
    return lambda stream, table: stream.join_table(table, **options)


def looking_up(columns=COLUMNS, **options):
    flow = ps.Dataflow()
    publish(keyed(flow, "left", True).join_table(flow.input("right", columns), **options))
    return flow


@settings(max_examples=60)
@given(
    stream=records(),
    table=records(100),
    deletions=st.sets(st.integers(100, 116)),
    timing=st.tuples(timings, timings),
    how=st.sampled_from(["inner", "left"]),
    expire_after=st.none() | st.integers(1, 8),
    has_columns=st.booleans(),
    shape=shapes,
    data=st.data(),
)
def test_it_equals_an_asof_join_in_sql(
    stream, table, deletions, timing, how, expire_after, has_columns, shape, data
):
    table = [(key, time, None if n in deletions else n) for key, time, n in table]
    join = as_of(how=how, expire_after=expire_after, is_deletion=lambda row: ID(row) is None)
    inputs = {"left": data.draw(cut(stream)), "right": data.draw(cut(table))}
    outputs = simulate(joining(join, *timing, has_columns), inputs, **shape)
    stream = oracle.not_late(stream, sum(timing[0].values()))
    table = oracle.not_late(table, sum(timing[1].values()))
    assert pairs_of(outputs) == oracle.table_join(stream, table, how, expire_after)
    assert_none_is_behind_the_watermark(outputs, timing[0]["allowance"])


@pytest.mark.parametrize("allowances", [(0, 6), (6, 0), (3, 5)])
def test_it_equals_sql_when_many_records_are_late(allowances):
    (stream, left), (table, right) = dense(1), dense(2)
    flow = joining(as_of(how="left", expire_after=4), *({"allowance": n} for n in allowances))
    kept = map(oracle.not_late, (stream, table), allowances)
    expected = oracle.table_join(*kept, "left", 4)
    assert pairs_of(simulate(flow, {"left": left, "right": right}, batch_size=None)) == expected


def test_a_record_waits_for_a_row_of_its_own_time(run):
    stream = [[(1, 5, 1), ps.Watermark(9)], [], [], []]
    table = [[(1, 5, 10)], [(1, 5, 11)], [(1, 6, 12)], []]
    assert run(joining(as_of()), {"left": stream, "right": table})["pairs"] == {2: [(1, 1, 11, 5)]}


def test_a_record_waits_for_a_row_that_is_late_within_the_allowance(run):
    stream = [[(1, 5, 1), ps.Watermark(20)], [], [], []]
    table = [[(1, 2, 10), ps.Watermark(8)], [(1, 4, 11)], [ps.Watermark(10)], []]
    outputs = run(joining(as_of(), right={"allowance": 4}), {"left": stream, "right": table})
    assert (outputs["pairs"], outputs["watermarks"]) == ({2: [(1, 1, 11, 5)]}, {0: [5], 2: [10]})


def test_a_deletion_outlasts_a_late_row_from_before_it(run):
    stream = [[ps.Watermark(14)], [], [(1, 14, 1)]]
    table = [[(1, 12, None), ps.Watermark(14)], [(1, 10, 7)], []]
    join = as_of(how="left", is_deletion=lambda row: ID(row) is None)
    outputs = run(joining(join, right={"allowance": 4}), {"left": stream, "right": table})
    assert pairs_of(outputs) == [(1, 1, None, 14)]


def test_none_deletes_a_row(run):
    flow = ps.Dataflow()
    changes = flow.events("right", time=lambda row: row[1]).key_by(KEY).compute(Values)
    keyed(flow, "left").join_table(changes.key_by()).map(lambda pair: pair[1]).output("out")
    inputs = {"left": [[(1, 1, 0), (1, 3, 0)]], "right": [[(1, 0, "a"), (1, 2, None)]]}
    assert everything(run(flow, inputs)["out"]) == ["a"]


class Values(ps.Computation):
    def on_record(self, record):
        self.produce(ID(record.value))


@pytest.mark.parametrize(
    ("options", "left_over"),
    [({}, 1), ({"expire_after": 5}, 0), ({"is_deletion": lambda row: ID(row) == 49}, 0)],
)
def test_only_the_versions_that_are_needed_are_kept(monkeypatch, options, left_over):
    sizes, visit = {}, TableJoin.visit

    def measured(self, key, slot, events, report):
        visit(self, key, slot, events, report)
        if not report.has_ended:
            sizes[report.low] = len(slot.state.versions.rows) if slot.state else 0

    monkeypatch.setattr(TableJoin, "visit", measured)
    table = [*([(1, time, time)] for time in range(50)), [ps.Watermark(99)], []]
    simulate(joining(as_of(**options)), {"left": [[]], "right": table})
    assert max(sizes.values()) == 2
    assert sizes[99] == left_over


@settings(max_examples=30)
@given(
    stream=records(),
    table=records(100),
    how=st.sampled_from(["inner", "left"]),
    shape=shapes,
    data=st.data(),
)
def test_a_table_without_times_is_joined_as_in_sql(stream, table, how, shape, data):
    inputs = {"left": data.draw(cut(stream)), "right": [table]}
    assert pairs_of(simulate(looking_up(how=how), inputs, **shape)) == oracle.query(
        f"select s.key, s.id, t.id, s.time from s {how} join t using (key)",
        s=oracle.not_late(stream, 0),
        t=table,
    )


@pytest.mark.parametrize("key", ["code", ["code"], KEY])
def test_a_table_without_times_may_have_its_own_key(run, key):
    flow = looking_up({"code": int, "size": int, "id": int}, key=key)
    outputs = run(flow, {"left": [[(1, 5, 2)]], "right": [[(1, 0, 7), (2, 0, 8)]]})
    assert pairs_of(outputs) == [(1, 2, 7, 5)]


def test_a_table_without_times_cannot_change(run):
    with pytest.raises(ps.JobError, match="must be all in epoch 0, but has rows in epoch 1"):
        run(looking_up(), {"left": [[(1, 5, 2)]], "right": [[], [(1, 0, 7)]]})


@pytest.mark.parametrize(
    ("join", "message"),
    [
        (as_of(how="outer"), "how must be one of 'inner', 'left', not 'outer'"),
        (as_of(expire_after=0), "expire_after must be more than 0"),
        (as_of(is_deletion="gone"), "is_deletion must be a function"),
        (as_of(key="key"), "key is for a table without times"),
        (lambda stream, table: stream.join_table({1: "a"}), "needs the result of key_by"),
        (
            lambda stream, table: stream.join_table(table.compute(Values).values(), key=KEY),
            "comes from 'right', which has event time",
        ),
    ],
)
def test_mistakes_are_refused(join, message):
    with pytest.raises(ps.FlowError, match=message):
        joining(join)


def test_mistakes_with_a_table_without_times_are_refused():
    with pytest.raises(ps.FlowError, match="need a table with times"):
        looking_up(expire_after=3)
    with pytest.raises(ps.FlowError, match="there is no column 'key'; there are: code"):
        looking_up({"code": int})
    flow = ps.Dataflow()
    with pytest.raises(ps.FlowError, match="needs key="):
        keyed(flow, "left").join_table(flow.input("right"))
