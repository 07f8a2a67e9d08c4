"""What is kept, what is shared, and what an update reads."""

import gc
from itertools import pairwise
from random import Random

import pyarrow as pa
import pytest

import pointstamp as ps
from pointstamp.examples.incremental_components import build
from pointstamp.incremental import Collection, trace
from pointstamp.incremental.vertex import Operator
from tests.incremental.forms import FORMS, in_form
from tests.simulation import simulate


@pytest.fixture
def operators(monkeypatch):
    """Every operator that a run makes."""
    made, initialise = [], Operator.__init__

    def noting(operator, *arguments):
        made.append(operator)
        initialise(operator, *arguments)

    monkeypatch.setattr(Operator, "__init__", noting)
    return made


def stored(operator):
    """The loose changes, and the batches."""
    tables = list(operator.context.store.tables())
    loose = sum(len(entry) for name, t in tables if name.keys is None for entry in t.values())
    return loose, [batch for name, t in tables if name.keys is not None for batch in t.values()]


def size_of_state(operators):
    return sum(loose + sum(map(len, batches)) for loose, batches in map(stored, operators))


def random_edges(count, seed=0):
    chance = Random(seed)
    return [(chance.randrange(count // 3), chance.randrange(count // 3), 1) for _ in range(count)]


@pytest.mark.parametrize("form", FORMS)
def test_state_does_not_grow_with_the_number_of_epochs(form, operators):
    edges = random_edges(15)
    flicker = [[(0, 99, 1), (99, 2, 1)], [(0, 99, -1), (99, 2, -1)]]
    sizes = []
    for repeats in (0, 8):
        operators.clear()
        with in_form(form):
            simulate(build(), {"edges": [edges, *flicker * repeats]}, workers=1, batch_size=None)
        sizes.append(size_of_state(operators))
    assert 0 < sizes[1] <= 1.5 * sizes[0]


def test_nothing_is_left_of_a_graph_that_has_gone(operators):
    edges = random_edges(60)
    simulate(build(), {"edges": [edges, [(src, dst, -1) for src, dst, _ in edges]]})
    assert operators
    assert size_of_state(operators) == 0


def test_readers_of_an_arrangement_hold_one_copy_of_it_also_after_merging(operators):
    def bytes_held(readers):
        flow = ps.Dataflow()
        edges = Collection.from_rows(flow.input("edges"), ["src", "dst"]).arrange("src")
        probes = Collection.from_rows(flow.input("probes"), ["src"])
        for reader in range(readers):
            probes.join(edges, on="src").output(f"out{reader}")
        epochs = [[edge[:2] for edge in random_edges(3000, seed)] for seed in range(3)]
        operators.clear()
        gc.collect()
        before = pa.total_allocated_bytes()
        simulate(flow, {"edges": epochs, "probes": []}, batch_size=None)
        assert size_of_state(operators) > 8000 * readers
        return pa.total_allocated_bytes() - before

    assert bytes_held(4) < 1.1 * bytes_held(1)


def test_an_update_reads_no_more_of_a_large_graph_than_of_a_small_one(monkeypatch):
    read, history = [], trace.Trace.history
    monkeypatch.setattr(trace.Trace, "history", lambda *a: read.append(history(*a)) or read[-1])
    monkeypatch.setattr(trace.Trace, "find_all", noting_bulk(read, trace.Trace.find_all))

    def changes_read(epochs):
        read.clear()
        simulate(build(), {"edges": epochs}, workers=1, batch_size=None)
        return sum(map(len, read))

    updates = [[(10**6 + n, 7 * n, 1)] for n in range(10)]
    small, large = (
        changes_read([edges, *updates]) - changes_read([edges])
        for edges in (random_edges(1000), random_edges(10_000))
    )
    assert 0 < large < 2 * small


def noting_bulk(read, find_all):
    def noted(*arguments):
        found = find_all(*arguments)
        read.extend(each.changes for each in found)
        return found

    return noted


@pytest.mark.parametrize("ids", ["int", "text"])
def test_a_path_whose_ids_are_in_order_does_not_take_quadratic_state(ids, operators):
    nodes = [10**6 + n if ids == "int" else f"n{n:03}" for n in range(200)]
    found = simulate(build(ids), {"edges": [[(*edge, 1) for edge in pairwise(nodes)]]}, workers=1)
    assert found["labels"] == {0: [(node, nodes[0], 1) for node in nodes]}
    assert size_of_state(operators) < 40 * len(nodes)


@pytest.mark.parametrize("count", [1, 200], ids=["rows", "columns"])
@pytest.mark.parametrize("is_in_loop", [False, True])
def test_changes_that_lose_to_a_minimum_do_not_reread_its_group(count, is_in_loop, monkeypatch):
    read, history = [], trace.Trace.history
    monkeypatch.setattr(trace.Trace, "history", lambda *a: read.append(history(*a)) or read[-1])
    monkeypatch.setattr(trace.Trace, "find_all", noting_bulk(read, trace.Trace.find_all))

    def least(values):
        return values.group_by().min("v")

    flow = ps.Dataflow()
    values = Collection.from_changes(flow.input("in"), ["v"])
    if is_in_loop:
        values.iterate(lambda _, values: least(values), values, start_empty=True).output("out")
    else:
        least(values).output("out")
    losers = range(1, count + 1)
    epochs = [[(n, 1) for n in range(5000)], [(n, -1) for n in losers], [(n, 1) for n in losers]]
    assert simulate(flow, {"in": epochs}, workers=1, batch_size=None)["out"] == {0: [(0, 1)]}
    assert max(map(len, read)) == 1


@pytest.mark.parametrize(
    "reduction",
    [lambda g: g.count(), lambda g: g.sum("v"), lambda g: g.max("v", buckets=100)],
    ids=["count", "sum", "max in buckets"],
)
def test_an_update_to_one_large_group_does_not_reread_it(reduction, monkeypatch):
    read, history = [], trace.Trace.history
    monkeypatch.setattr(trace.Trace, "history", lambda *a: read.append(history(*a)) or read[-1])
    flow = ps.Dataflow()
    reduction(Collection.from_changes(flow.input("in"), ["v"]).group_by()).output("out")
    epochs = [[(1000 * n, 1) for n in range(1, 10_001)], [(10_000_000, -1)]]
    assert len(simulate(flow, {"in": epochs}, workers=1, batch_size=None)["out"][1]) == 2
    assert 0 < max(map(len, read)) < 300
