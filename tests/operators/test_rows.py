import operator
from collections import Counter
from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import pointstamp as ps
from pointstamp.operators import combiners
from tests.simulation import in_order, simulate

pairs = st.lists(st.tuples(st.sampled_from(["a", 1, None, (1, 2)]), st.integers(0, 4)), max_size=9)


def through(run, build, epochs):
    flow = ps.Dataflow()
    build(flow.input("in")).output("out")
    return run(flow, {"in": epochs})["out"]


def sums(records):
    return [(key, sum(v for k, v in records if k == key)) for key in {k for k, _ in records}]


# An operator, and what it should give for one epoch.
PER_EPOCH = {
    "map": (lambda s: s.map(repr), lambda records: map(repr, records)),
    "filter": (lambda s: s.filter(lambda p: p[1]), lambda records: [p for p in records if p[1]]),
    "flat_map": (lambda s: s.flat_map(iter), lambda records: [x for p in records for x in p]),
    "concat": (lambda s: s.concat(s, s.exchange(repr)), lambda records: records * 3),
    "distinct": (lambda s: s.distinct(), set),
    "count": (lambda s: s.count(), lambda records: Counter(records).items()),
    "reduce_by_key": (lambda s: s.reduce_by_key(operator.add), sums),
    "join": (
        lambda s: s.join(s.filter(lambda p: p[1] > 1)),
        lambda records: [
            (k, (v, w)) for (k, v), (j, w) in product(records, records) if k == j and w > 1
        ],
    ),
    "group_by": (
        lambda s: s.map(lambda p: p[1]).group_by(lambda v: v % 2, lambda key, values: values),
        lambda records: filter(None, [sorted(v for _, v in records if v % 2 == r) for r in (0, 1)]),
    ),
    "min": (lambda s: s.map(repr).min(), lambda records: sorted(map(repr, records))[:1]),
    "max": (lambda s: s.map(repr).max(), lambda records: sorted(map(repr, records))[-1:]),
    "top_k": (lambda s: s.map(repr).top_k(3), lambda records: sorted(map(repr, records))[-3:]),
}


@pytest.mark.parametrize("name", PER_EPOCH)
@settings(max_examples=12)
@given(epochs=st.lists(pairs, max_size=3))
def test_operators_agree_with_plain_python(run, name, epochs):
    build, expected = PER_EPOCH[name]
    wanted = {epoch: list(expected(records)) for epoch, records in enumerate(epochs)}
    assert through(run, build, epochs) == in_order(wanted)


def test_long_batches_are_exchanged_whole(run):
    words = [f"w{n % 97}" for n in range(2_000)]
    flow = ps.Dataflow()
    flow.input("in").count().output("out")
    result = run(flow, {"in": [words]}, batch_size=150)
    assert result["out"] == in_order({0: list(Counter(words).items())})


def test_a_full_combiner_sends_what_it_holds(run, monkeypatch):
    monkeypatch.setattr(combiners, "MOST_KEYS", 2)
    numbers = [n % 7 for n in range(60)]
    counts = through(run, lambda s: s.count(), [numbers])
    assert counts == in_order({0: list(Counter(numbers).items())})


def test_equal_keys_of_different_types_form_one_group(run):
    assert dict(through(run, lambda s: s.count(), [[1, 1.0, True, 0, -0.0]])[0]) == {1: 3, 0: 2}


@pytest.mark.parametrize("seed", range(4))
def test_ties_do_not_depend_on_arrival(seed):
    records = [[{"n": 1, "id": name} for name in "dbca"] + [{"n": 0, "id": None}]]
    flow = ps.Dataflow()
    stream = flow.input("in")
    stream.max(lambda row: row["n"]).output("max")
    stream.top_k(2, lambda row: row["n"]).map(lambda row: row["id"]).output("top")
    result = simulate(flow, {"in": records}, workers=3, seed=seed, batch_size=1)
    assert result == {"max": {0: [{"n": 1, "id": "a"}]}, "top": {0: ["a", "b"]}}


def test_totals_take_epochs_in_order_and_stay_as_they_were_sent(run):
    def append(seen, value):
        seen.append(value)
        return seen

    epochs = [[("a", 2), ("a", 1), ("b", 5)], [], [("a", 0)]]
    assert through(run, lambda s: s.accumulate_by_key(list, append), epochs) == {
        0: [("a", [1, 2]), ("b", [5])],
        2: [("a", [1, 2, 0])],
    }


def test_partition_and_inspect(run):
    seen = []
    flow = ps.Dataflow()
    small, large = flow.input("in").inspect(seen.append).partition(2, lambda n: n > 2)
    small.output("small")
    large.output("large")
    assert run(flow, {"in": [[1, 2, 3]]}) == {"small": {0: [1, 2]}, "large": {0: [3]}}
    assert sorted(seen) == [1, 2, 3]


def test_a_branch_does_not_see_another_change_a_record(run):
    def spoil(record):
        record[1]["tags"].append("spoilt")
        return record[0]

    flow = ps.Dataflow()
    records = flow.input("in")
    for name in ("first", "second"):
        records.map(spoil).output(f"spoilt {name}")
        records.exchange(lambda record: record[0]).map(repr).output(name)
    result = run(flow, {"in": [[(n, {"tags": []}) for n in range(6)]]})
    assert result["first"] == result["second"] == {0: [repr((n, {"tags": []})) for n in range(6)]}


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda s: s.map(abs).map(lambda n: 1 / n, name="invert"), r"(?s)'invert'.*was 0"),
        (lambda s: s.filter(lambda n: 1 / n), r"(?s)filter.*ZeroDivisionError.*was 0"),
        (lambda s: s.flat_map(lambda n: n), r"(?s)flat_map.*not iterable"),
        (lambda s: s.map(lambda n: next(iter(()))), "StopIteration"),
        (lambda s: s.exchange(lambda n: 1 / n, name="route"), r"(?s)'route'.*was 0"),
        (lambda s: s.map(lambda n: "ab").reduce_by_key(max), r"\(key, value\) pairs"),
        (lambda s: s.map(lambda n: (1, float("nan"))).count(), "NaN cannot be a key"),
        (lambda s: s.join(s), r"(?s)'join'.*\(key, value\) pairs"),
        (lambda s: s.map(lambda n: [n]).count(), "type list has no hash"),
        (lambda s: s.map(lambda n: object()).distinct(), "type object has no hash"),
        (lambda s: s.partition(2, lambda n: 7)[0], "not a part from 0 to 1"),
    ],
)
def test_an_error_names_the_operator_and_the_record(run, build, message):
    with pytest.raises(ps.JobError, match=message) as caught:
        through(run, build, [[3, 0]])
    assert "impl/pointstamp" not in str(caught.value)


def test_the_results_of_a_join_share_nothing(run):
    def visit(record):
        _, (visits, _) = record
        visits.append("visit")
        return len(visits)

    def build(stream):
        lists = stream.filter(lambda n: n == 0).map(lambda n: (0, []))
        return lists.join(stream.map(lambda n: (0, n))).map(visit)

    assert through(run, build, [[0, 1, 2]]) == {0: [1, 1, 1]}
