import random

import networkx as nx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import pointstamp as ps
from pointstamp.graph import Superstep
from pointstamp.loading import load_flow
from tests.graph.oracles import ALGORITHMS, by_node, expected, flow_of
from tests.simulation import simulate

NAMINGS = {
    "dense": lambda n: n,
    "sparse": lambda n: (n - 5) * 2**50 + 1,
    "wide": lambda n: n * 7**n % 10**30 + n * 10**31,
    "text": lambda n: f"é{n}",
}
node = st.integers(0, 11)
graphs = st.tuples(
    st.lists(st.tuples(node, node, st.sampled_from([0.0, 0.5, 1.0, 7.25])), max_size=25),
    st.lists(node, max_size=3),
)


def compare(epochs, naming, directed, **shape):
    name = NAMINGS[naming]
    edges = [[(name(a), name(b), weight) for a, b, weight in each] for each, _ in epochs]
    vertices = [[name(n) for n in [0, *each]] for _, each in epochs]
    inputs = {
        "edges": [[(str(a), str(b), weight) for a, b, weight in each] for each in edges],
        "vertices": [list(map(str, each)) for each in vertices],
    }
    result = simulate(flow_of(ALGORITHMS, name(0), directed), inputs, **shape)
    for algorithm in ALGORITHMS:
        for epoch, graph in enumerate(zip(edges, vertices, strict=True)):
            found = by_node(result[algorithm][epoch])
            assert found == expected(algorithm, *graph, name(0), directed), algorithm


@settings(max_examples=20)
@given(
    epochs=st.lists(graphs, min_size=1, max_size=2),
    naming=st.sampled_from(list(NAMINGS)),
    directed=st.booleans(),
    workers=st.integers(1, 3),
    optimise=st.booleans(),
    seed=st.integers(0, 99),
)
def test_generated_graphs_agree_with_networkx(epochs, naming, directed, workers, optimise, seed):
    compare(epochs, naming, directed, workers=workers, optimise=optimise, seed=seed, batch_size=4)


@pytest.mark.parametrize("naming", NAMINGS)
def test_graphs_that_are_large_enough_for_combining_agree_with_networkx(naming):
    chance = random.Random(naming)
    edges = [(*chance.choices(range(250), k=2), chance.randrange(9) / 4) for _ in range(700)]
    edges += [(0, n, 1.0) for n in range(1, 4)]
    compare([(edges, [251])], naming, directed=True, batch_size=None)


@pytest.fixture
def supersteps(monkeypatch):
    """The number of each superstep that a worker takes, and how many vertices are in it."""
    seen, initialise = [], Superstep.__init__

    def note(step, *arguments):
        initialise(step, *arguments)
        seen.append((step.number, len(step.ids)))

    monkeypatch.setattr(Superstep, "__init__", note)
    return seen


def run_example(name, edges, output, workers=2, **params):
    inputs = {"edges": [list(edges)]}
    return by_node(simulate(load_flow(name, params), inputs, workers, batch_size=None)[output][0])


@pytest.mark.parametrize("shuffled", [False, True])
@pytest.mark.parametrize(
    "graph", [nx.path_graph(4096), nx.cycle_graph(4096), nx.grid_2d_graph(64, 64)]
)
def test_weak_components_of_a_wide_graph_take_few_rounds(graph, shuffled, supersteps):
    nodes = list(graph)
    if shuffled:
        random.Random(1).shuffle(nodes)
    ids = {node: index for index, node in enumerate(nodes)}
    edges = [(ids[a], ids[b]) for a, b in graph.edges]
    assert run_example("components", edges, "labels") == dict.fromkeys(range(4096), 0)
    assert max(supersteps)[0] < 64


def test_a_search_along_a_path_computes_one_vertex_a_round(supersteps):
    distances = run_example("bfs", nx.path_graph(300).edges, "distances", source=0)
    assert distances == {n: n for n in range(300)}
    assert [step for step in supersteps if step[0] > 1] == [(n, 1) for n in range(2, 300)]


@pytest.mark.parametrize("shape", ["path", "cycle", "chain of cycles"])
def test_strong_components_of_a_long_graph_take_far_less_than_quadratic_work(shape, supersteps):
    size = 300
    edges = [(n, n + 1) for n in range(size - 1)]
    edges += {
        "path": [],
        "cycle": [(size - 1, 0)],
        "chain of cycles": [(n + 1, n) for n in range(0, size, 2)],
    }[shape]
    width = {"path": 1, "cycle": size, "chain of cycles": 2}[shape]
    assert run_example("scc", edges, "labels", 1) == {n: n - n % width for n in range(size)}
    assert len(supersteps) < 5 * size
    assert sum(count for _, count in supersteps) < size**2 / 5


@pytest.mark.parametrize("example", ["components", "scc", "pagerank", "bfs", "shortest-paths"])
def test_an_empty_graph_has_no_result(example):
    assert list(simulate(load_flow(example), {"edges": [[]]}).values()) == [{}]


@pytest.mark.parametrize("source", ["9", "a", "01", str(10**30)])
def test_a_source_that_is_not_in_the_graph_is_refused(source):
    with pytest.raises(ps.InputError, match=f"the source '{source}' is not in the graph"):
        run_example("bfs", [(1, 2)], "distances", 3, source=source)


@pytest.mark.parametrize(
    ("weight", "cause"),
    [
        (-0.5, "the edge from 8 to 9 has weight -0.5"),
        (float("nan"), "the edge from 8 to 9 has weight nan"),
        (None, "an edge lacks its weight"),
    ],
)
def test_a_bad_weight_is_refused_even_out_of_reach(weight, cause):
    with pytest.raises(ps.InputError, match=cause):
        run_example("shortest-paths", [(1, 2, 1.0), (8, 9, weight)], "distances")


def test_an_infinite_weight_is_no_way_through():
    edges = [(1, 2, float("inf")), (1, 3, 1e308), (3, 4, 1e308)]
    assert run_example("shortest-paths", edges, "distances") == {1: 0, 2: None, 3: 1e308, 4: None}


@pytest.mark.parametrize("params", [{"rounds": -1}, {"damping": 1.5}, {"damping": float("nan")}])
def test_pagerank_refuses_senseless_parameters(params):
    with pytest.raises(ps.PointstampError, match=f"{next(iter(params))} must be"):
        load_flow("pagerank", params)


def test_ranks_have_the_same_bits_for_any_workers_and_order_of_edges():
    chance = random.Random(1)
    edges = [tuple(chance.choices(range(100), k=2)) for _ in range(300)]
    expected = run_example("pagerank", edges, "ranks", 1)
    for workers in (2, 3):
        chance.shuffle(edges)
        assert run_example("pagerank", edges, "ranks", workers) == expected


def test_no_rounds_of_pagerank_leave_the_first_ranks():
    assert run_example("pagerank", [(1, 2)], "ranks", rounds=0) == {1: 0.5, 2: 0.5}
