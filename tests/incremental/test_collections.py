"""What each operator does with odd values, and how it refuses bad ones."""

import datetime
import math
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pyarrow as pa
import pytest

import pointstamp as ps
from pointstamp.incremental import Collection, run
from tests.incremental.forms import FORMS, in_form
from tests.simulation import in_order, simulate


@pytest.fixture(params=FORMS)
def form(request):
    with in_form(request.param):
        yield request.param


def changes_of(program, *epochs, columns=("k", "v"), workers=2):
    flow = ps.Dataflow()
    program(Collection.from_changes(flow.input("in"), columns)).output("out")
    return simulate(flow, {"in": epochs}, workers, batch_size=8)["out"]


NEVER_THERE = {
    "consolidate": (lambda c: c, [(1, 5, 1), (1, 3, -1), (2, 4, -1)]),
    "distinct": (lambda c: c.distinct(), [(1, 5, 1)]),
    "min": (lambda c: c.group_by("k").min("v"), [(1, 5, 1)]),
    "reduce": (
        lambda c: c.group_by("k").reduce(lambda k, rows: [(len(rows),)], ["n"]),
        [(1, 1, 1)],
    ),
    "count": (lambda c: c.group_by("k").count(), [(2, -1, 1)]),
    "sum": (lambda c: c.group_by("k").sum("v"), [(2, -4, 1)]),
    "join": (lambda c: c.join(c, on=["k", "v"]), [(1, 5, 1), (1, 3, 1), (2, 4, 1)]),
}


@pytest.mark.parametrize("operator", NEVER_THERE)
def test_a_retraction_of_what_was_never_there_leaves_a_negative_count(form, operator):
    program, expected = NEVER_THERE[operator]
    assert changes_of(program, [(1, 5, 1), (1, 3, -1), (2, 4, -1)]) == in_order({0: expected})


NOON = datetime.datetime(2024, 1, 1, 12, tzinfo=datetime.UTC)
ODD_KEYS = [
    (None, 0),
    ("", "\ud800"),
    (b"a", b""),
    (2**70, 2**70 + 2**64),
    (1.5, math.inf),
    (True, False),
    ((1, "a"), (1, None)),
    (1, "1"),
    (Decimal("1.5"), Fraction(1, 3)),
    (NOON, NOON.replace(tzinfo=None)),
    (NOON.date(), datetime.date.min),
    ("plumless", "buckeroo"),  # These have the same hash.
]


@pytest.mark.parametrize("keys", ODD_KEYS, ids=ascii)
def test_keys_of_any_kind_are_told_apart(form, keys):
    one, other = keys
    epochs = [(one, n, 1) for n in (2, 3, 4)], [(other, n, 1) for n in (1, 5, 6)], [(one, 2, -1)]
    found = changes_of(lambda c: c.group_by("k").min("v").join(c.select("k"), on="k"), *epochs)
    expected = {0: {(one, 2, 3)}, 1: {(other, 1, 3)}, 2: {(one, 2, -3), (one, 3, 2)}}
    assert {epoch: set(changes) for epoch, changes in found.items()} == expected


def test_equal_values_are_one_value_whatever_their_type(form):
    epochs = [(n, 0.0, 1) for n in range(6)], [(float(n), -0.0, -1) for n in range(6)]
    found = changes_of(lambda c: c.distinct().group_by().count(), *epochs)
    assert found == {0: [(6, 1)], 1: [(6, -1)]}


def test_none_is_a_key_and_is_passed_over_as_a_value(form):
    rows = [(None, None, 1), (None, 7, 1), (None, 8, 1), (1, None, 1), (2, 3, 1)]
    assert changes_of(lambda c: c.group_by("k").min("v"), rows) == in_order(
        {0: [(None, 7, 1), (1, None, 1), (2, 3, 1)]}
    )
    assert changes_of(lambda c: c.group_by("k").sum("v"), rows) == in_order(
        {0: [(None, 15, 1), (1, 0, 1), (2, 3, 1)]}
    )


def test_counts_and_sums_never_wrap_round(form):
    rows = [(0, 2**61 + n, 2**61) for n in range(8)]
    total = sum(value * diff for _, value, diff in rows)
    assert changes_of(lambda c: c.group_by("k").sum("v"), rows) == {0: [(0, total, 1)]}
    assert changes_of(lambda c: c.select("k"), rows) == {0: [(0, 2**64)]}
    squares = [(k, v, 2**80) for k, v, _ in rows]
    rows = [(k, v, 2**40) for k, v, _ in rows]
    assert changes_of(lambda c: c.join(c, on=["k", "v"]), rows) == in_order({0: squares})


def test_a_retracted_float_leaves_no_residue_in_a_sum(form):
    epochs = [(0, 0.1, 3), (0, 1e300, 1), (0, 2, 1)], [(0, 1e300, -1)], [(0, 0.1, -3)]
    found = changes_of(lambda c: c.group_by("k").sum("v"), *epochs)
    assert (0, math.fsum([0.1, 0.1, 0.1, 2]), 1) in found[1]
    assert [repr(total) for _, total, diff in found[2] if diff > 0] == ["2"]


@pytest.mark.parametrize(
    ("values", "total"),
    [
        ([Decimal("0.1"), Decimal("1e30"), 2], Decimal("1000000000000000000000000000002.1")),
        ([Decimal("0.5"), 0.25], 0.75),
        ([np.int64(2**62), np.uint64(2**63)], 3 * 2**62),
        ([np.float32(0.5), 1], 1.5),
        ([-1e308, -1.5e308], -math.inf),
    ],
)
def test_a_sum_takes_every_kind_of_number(form, values, total):
    found = changes_of(lambda c: c.group_by("k").sum("v"), [(0, value, 1) for value in values])
    assert repr(found) == repr({0: [(0, total, 1)]})


def test_a_minimum_may_change_its_type_and_ignores_what_is_absent(form):
    epochs = [(0, 5, 1)], [(0, "ghost", -1)], [(0, 5, -1), (0, "a", 1)]
    found = changes_of(lambda c: c.group_by("k").min("v"), *epochs)
    assert found == in_order({0: [(0, 5, 1)], 2: [(0, 5, -1), (0, "a", 1)]})


def test_in_bulk_may_give_its_arrays_by_name(form):
    def swap(rows):
        return rows.map(
            lambda k, v: (v, k), ["a", "b"], in_bulk=lambda t: {"b": t["k"], "a": t["v"]}
        )

    assert changes_of(swap, [(n, 9, 1) for n in range(8)]) == {0: [(9, n, 1) for n in range(8)]}


def test_an_output_may_say_the_epoch_of_each_change(form):
    flow = ps.Dataflow()
    Collection.from_rows(flow.input("in"), ["v"]).window(2).output("out", epoch_column="at")
    assert simulate(flow, {"in": [[], ["a"]]})["out"] == {1: [(1, "a", 1)], 3: [(3, "a", -1)]}


def test_a_window_undoes_each_change_and_a_lookup_never_revises(form):
    epochs = [(1, "a", 1)], [(1, "b", 1)], [], [(1, "c", 1)]
    found = changes_of(lambda c: c.lookup(c.window(2), on="k"), *epochs)
    assert found == in_order(
        {0: [(1, "a", "a", 1)], 1: [(1, "b", "a", 1), (1, "b", "b", 1)], 3: [(1, "c", "c", 1)]}
    )


def test_records_may_be_dictionaries_plain_values_or_columns(form):
    flow = ps.Dataflow()
    Collection.from_changes(flow.input("dicts"), ["n"]).output("a")
    Collection.from_rows(flow.input("values"), ["n"]).output("b")
    narrow = flow.input("narrow", {"x": pa.int8(), "y": pa.int16()}).to_columns()
    Collection.from_changes(narrow, ["n"]).concat(
        Collection.from_rows(flow.input("more"), ["n"])
    ).output("c")
    inputs = {"dicts": [[{"diff": "-2", "n": "x"}]], "values": [["x", "x"]]}
    inputs |= {"narrow": [[(1, 100)] * 4], "more": [[1] * 4]}
    found = simulate(flow, inputs, batch_size=4)
    assert found == {"a": {0: [("x", -2)]}, "b": {0: [("x", 2)]}, "c": {0: [(1, 404)]}}


# Loops


def test_a_loop_ends_although_changes_that_cancel_could_keep_circulating(form):
    def shuffle(rows):
        moved = rows.map(lambda k, v: (k + 1, v), ["k", "v"])
        return rows.concat(moved, moved.negate())

    found = changes_of(lambda c: c.iterate(shuffle, max_rounds=3), [(1, 2, 1)], [(1, 2, -1)])
    assert found == {0: [(1, 2, 1)], 1: [(1, 2, -1)]}


def count_down(rows):
    return rows.map(lambda k, v: (k, max(v - 1, 0)), ["k", "v"])


def test_a_loop_may_take_as_many_rounds_as_its_limit_and_no_more(form):
    def program(rows):
        return rows.iterate(count_down, max_rounds=7, name="fuse")

    assert changes_of(program, [(1, 7, 1)]) == {0: [(1, 0, 1)]}
    message = r"loop 'fuse/rounds' \(test_collections.py.* after 7 rounds of epoch 1"
    with pytest.raises(ps.JobError, match=message):
        changes_of(program, [], [(1, 8, 1)])


@pytest.mark.parametrize(("culprit", "step"), [("inner", -1), ("outer", 0)])
def test_of_nested_loops_the_one_that_does_not_converge_is_named(culprit, step):
    def inner(rows):
        return rows.map(lambda k, v: (k, v + step), ["k", "v"])

    def outer(rows):
        return rows.iterate(inner, max_rounds=5, name="inner").negate()

    with pytest.raises(ps.JobError, match=f"the loop '{culprit}.* has not converged"):
        changes_of(lambda c: c.iterate(outer, max_rounds=9, name="outer"), [(1, 1, 1)])


def test_a_late_epoch_does_not_count_against_the_limit():
    found = changes_of(lambda c: c.delay(10**12).iterate(count_down, max_rounds=3), [(1, 2, 1)])
    assert found == {10**12: [(1, 0, 1)]}


# Refusals


@pytest.mark.parametrize(
    ("program", "message"),
    [
        (lambda c: c.select("x"), "there is no column 'x'; there are: k, v"),
        (lambda c: c.select(["k"]), "give each as an argument"),
        (lambda c: c.group_by(["k"]), "give each as an argument"),
        (lambda c: c.join(c, on=None), "must be a list of names"),
        (lambda c: c.group_by("k").reduce(3, ["x"]), "3 is not a function"),
        (lambda c: c.output("more", epoch_column="k"), "two columns called 'k'"),
        (lambda c: c.select("k", {"k": "v"}), "two columns called 'k'"),
        (lambda c: c.select({"diff": "v"}), "cannot be called 'diff'"),
        (lambda c: c.map(abs, "k"), "must be a list of names"),
        (lambda c: c.filter(3), "3 is not a function"),
        (lambda c: c.concat(c.select("k")), "concat needs the columns"),
        (lambda c: c.join([], on="k"), "join needs a collection"),
        (lambda c: c.iterate(lambda x: x.select("k")), "the result of 'loop'"),
        (lambda c: c.iterate(lambda x: x.join(c, on=["k", "v"])), "pass it to iterate"),
        (lambda c: c.iterate(lambda x: x.delay(1)), "delay cannot be inside a loop"),
        (lambda c: c.iterate(lambda x: x, max_rounds=0), "max_rounds must be"),
        (lambda c: c.postpone("k", abs), "must be in the body of iterate"),
        (lambda c: c.window(-1), "epochs must be"),
        (lambda c: c.group_by("k").max("v", buckets=0), "buckets must be"),
    ],
)
def test_a_malformed_program_is_refused_when_it_is_built(program, message):
    with pytest.raises(ps.FlowError, match=message):
        changes_of(program)


@pytest.mark.parametrize(
    ("program", "change", "message"),
    [
        (lambda c: c, (1, 2), "not a tuple with the columns k, v, diff"),
        (lambda c: c, (1, 2, 0.5), "is not a whole number"),
        (lambda c: c, (1, 2, None), "is not a whole number"),
        (lambda c: c, (1, [], 1), "unhashable type: 'list'"),
        (lambda c: c, (1, math.nan, 1), "NaN equals nothing"),
        (lambda c: c, (1, ("a", (math.nan,)), 1), "NaN equals nothing"),
        (
            lambda c: (
                c.flat_map(lambda k, v: [(k, v), (k, "a")], ["k", "v"]).group_by("k").max("v")
            ),
            (1, 2, 1),
            r"(?s)operator 'Max'.*The key was \(1,\)",
        ),
        (lambda c: c.map(lambda k, v: k, ["k"]), (1, 2, 1), "1 is not a tuple with the columns k"),
        (lambda c: c.filter(lambda k, v: k / v), (1, 0, 1), r"The row was \(1, 0\)"),
        (lambda c: c.group_by("k").sum("v"), (1, "2", 1), "a sum takes integers and finite floats"),
        (lambda c: c.group_by("k").reduce(divmod, ["x"]), (1, 2, 1), r"The key was \(1,\)"),
    ],
)
def test_a_bad_change_fails_the_job_and_says_why(form, program, change, message):
    with pytest.raises(ps.JobError, match=message):
        changes_of(program, [change] * 8)


def test_a_collection_in_a_loop_of_streams_is_refused():
    def body(stream):
        changes = Collection.from_rows(stream, ["v"]).changes()
        return changes.filter(lambda change: False), changes

    flow = ps.Dataflow()
    flow.input("in").iterate(body).output("out")
    with pytest.raises(ps.JobError, match="use its own iterate"):
        simulate(flow, {"in": [[1]]})


def test_columns_whose_samples_agree_are_not_taken_for_each_other():
    first, second = [0] * 100, [0, 1] + [0] * 98
    runs = [run.Run(pa.record_batch({"v": v}), ()) for v in (first, second)]
    assert [each.batch["v"].to_pylist() for each in runs] == [first, second]
