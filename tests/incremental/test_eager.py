"""What is taken without a turn, what must still wait, and the `select` that an operator does."""

import pytest

import pointstamp as ps
from pointstamp.examples.incremental_components import build
from pointstamp.incremental import Collection
from pointstamp.incremental.vertex import Operator
from tests.simulation import simulate


@pytest.fixture
def turns(monkeypatch):
    """The operator and the epoch of each turn that a run takes."""
    taken, on_notify = [], Operator.on_notify

    def noting(operator, time):
        taken.append((operator.context.name, time.epoch))
        on_notify(operator, time)

    monkeypatch.setattr(Operator, "on_notify", noting)
    return taken


def flow_with(program):
    flow = ps.Dataflow()
    left = Collection.from_changes(flow.input("left"), ["k", "a"])
    right = Collection.from_changes(flow.input("right"), ["k", "b"])
    program(left, right).output("out")
    return flow


def joined(left, right):
    return left.join(right, on="k")


@pytest.mark.parametrize("seed", range(5))
def test_a_join_needs_no_turn_and_yet_no_change_meets_one_of_a_later_epoch(seed, turns):
    inputs = {"left": [[(1, e, 1)] for e in range(4)], "right": [[(1, e, 1)] for e in range(4)]}
    found = simulate(flow_with(joined), inputs, seed=seed)["out"]
    assert found == {
        e: [(1, a, b, 1) for a in range(e + 1) for b in range(e + 1) if e in (a, b)]
        for e in range(4)
    }
    assert "Join" not in dict(turns)


def test_a_change_with_many_matches_waits_for_the_one_that_cancels_it():
    seen = []

    def program(left, right):
        return joined(left, right).filter(lambda *row: seen.append(row))

    right = [[(1, b, 1) for b in range(200)], []]
    inputs = {"left": [[], [(1, 0, 1), (1, 0, -1)]], "right": right}
    simulate(flow_with(program), inputs, workers=1, batch_size=1)
    assert not seen


def test_small_batches_that_add_up_to_many_changes_get_a_turn(turns):
    inputs = {"left": [[(k, 0, 1) for k in range(300)]], "right": [[]]}
    simulate(flow_with(joined), inputs, workers=1, batch_size=10)
    assert turns == [("Join", 0)]


@pytest.mark.parametrize(
    ("change", "result"),
    [
        ((1, 9, +1), None),
        ((1, None, +1), None),
        ((1, 7, -1), None),
        ((1, 5, +1), None),
        ((1, 5, -1), [(1, 5, -1), (1, 7, 1)]),
        ((1, 4, +1), [(1, 4, 1), (1, 5, -1)]),
        ((2, 9, +1), [(2, 9, 1)]),
    ],
)
def test_a_minimum_takes_a_turn_only_if_it_may_move(change, result, turns):
    flow = flow_with(lambda left, _: left.group_by("k").min("a"))
    found = simulate(flow, {"left": [[(1, 5, 1), (1, 7, 1)], [], [change]], "right": []})
    assert found["out"].get(2) == result
    assert (("Min", 2) in turns) == bool(result)


def test_distinct_takes_no_turn_for_another_copy_and_still_counts_it(turns):
    epochs = [[(1, 5, +1)], [(1, 5, +1)], [(1, 5, -1)], [(1, 5, -1)]]
    found = simulate(flow_with(lambda left, _: left.distinct()), {"left": epochs, "right": []})
    assert found["out"] == {0: [(1, 5, 1)], 3: [(1, 5, -1)]}
    assert [epoch for _, epoch in turns] == [0, 2, 3]


def test_an_edge_to_a_new_node_takes_few_turns(turns):
    star = [(0, leaf, 1) for leaf in range(1, 40)]
    added = [[(100 + leaf, leaf, 1)] for leaf in range(1, 11)]
    found = simulate(build(), {"edges": [star, *added]})["labels"]
    assert [found[leaf] for leaf in range(1, 11)] == [[(100 + n, 0, 1)] for n in range(1, 11)]
    assert sum(epoch > 0 for _, epoch in turns) <= 6 * len(added)


@pytest.mark.parametrize("count", [1, 200], ids=["rows", "columns"])
def test_an_operator_does_the_first_select_of_its_result_that_has_no_name(count):
    def program(left, right):
        pairs = joined(left, right)
        named, first = pairs.select({"v": "k"}, name="keys"), pairs.select({"v": "a"})
        return first.concat(named, pairs.select({"v": "b"}))

    flow = flow_with(program)
    steps = [name for name in flow.plan().stages if name == "keys" or "select" in name]
    assert len(steps) == 2
    keys = range(count)
    inputs = {"left": [[(k, -1, 1) for k in keys]], "right": [[(k, -2, 1) for k in keys]]}
    found = simulate(flow, inputs, workers=1, batch_size=None)["out"][0]
    assert sorted(found) == [(-2, count), (-1, count), *((k, 1) for k in keys)]
