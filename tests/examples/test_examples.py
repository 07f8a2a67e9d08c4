import csv
import gzip
import random
from collections import Counter

import networkx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import pointstamp as ps
from pointstamp.examples import components
from pointstamp.loading import load_flow
from tests.simulation import in_order, simulate


def labels_by_networkx(edges):
    parts = networkx.connected_components(networkx.from_edgelist(edges))
    return [(node, least) for part in parts for least in [min(part)] for node in part]


def read_csv(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.reader(file))


@pytest.mark.parametrize("workers", [1, 2, 3])
@pytest.mark.parametrize("graph", ["wiki-Vote", "CollegeMsg"])
def test_components_of_real_graphs(data, tmp_path, graph, workers):
    source = data / "snap" / f"{graph}.txt.gz"
    lines = gzip.decompress(source.read_bytes()).decode().splitlines()
    edges = [tuple(map(int, line.split()[:2])) for line in lines if not line.startswith("#")]
    ps.run("components", {"edges": source}, {"labels": tmp_path / "out.csv"}, workers=workers)
    header, *rows = read_csv(tmp_path / "out.csv")
    assert header == ["node", "label"]
    assert sorted((int(n), int(label)) for n, label in rows) == sorted(labels_by_networkx(edges))


@pytest.mark.parametrize("workers", [1, 2, 3])
@pytest.mark.parametrize("example", ["wordcount", "wordcount-rows"])
def test_word_counts_of_a_book(data, tmp_path, example, workers):
    source = data / "text" / "moby-dick.txt.gz"
    text = gzip.decompress(source.read_bytes())
    if workers == 2:
        source = tmp_path / "book.txt"  # Uncompressed, it is read in parallel.
        source.write_bytes(text)
    ps.run(example, {"lines": source}, {"counts": tmp_path / "out.csv"}, workers=workers)
    header, *rows = read_csv(tmp_path / "out.csv")
    assert header == ["word", "count"]
    assert sorted((word, int(n)) for word, n in rows) == sorted(
        Counter(text.decode().split()).items()
    )


node = st.integers(-3, 25) | st.just(2**62)


@settings(max_examples=25)
@given(epochs=st.lists(st.lists(st.tuples(node, node), max_size=30), max_size=2))
def test_components_of_generated_graphs(run, epochs):
    expected = {epoch: labels_by_networkx(edges) for epoch, edges in enumerate(epochs)}
    assert run(components.flow, {"edges": epochs}, batch_size=5)["labels"] == in_order(expected)


@pytest.mark.parametrize("shuffled", [False, True])
@pytest.mark.parametrize(
    "graph", [networkx.path_graph(4096), networkx.cycle_graph(4096), networkx.grid_2d_graph(64, 64)]
)
def test_components_of_a_wide_graph_take_few_rounds(graph, shuffled, monkeypatch):
    rounds = set()
    take_round = components.UnionFind.take_round
    monkeypatch.setattr(
        components.UnionFind, "take_round", lambda v, time: rounds.add(time) or take_round(v, time)
    )
    nodes = list(graph)
    if shuffled:
        random.Random(1).shuffle(nodes)
    ids = {node: index for index, node in enumerate(nodes)}
    edges = [(ids[a], ids[b]) for a, b in graph.edges]
    labels = simulate(components.flow, {"edges": [edges]}, batch_size=None)["labels"]
    assert sorted(labels[0]) == [(node, 0) for node in range(4096)]
    assert len(rounds) < 64


def test_distinct_count(run):
    result = run(load_flow("distinct-count"), {"words": [list("abab"), list("bcc")]})
    assert result["distinct"] == {0: ["a", "b"], 1: ["b", "c"]}
    assert result["counts"] == {0: [("a", 2), ("b", 2)], 1: [("b", 1), ("c", 2)]}


def test_even_min(run):
    result = run(load_flow("even-min"), {"numbers": [[9, 3, 2, 5], [1], [3, 8, 7, 6]]})
    assert result == {"realtime": {0: [2], 2: [6, 8]}, "batched": {0: [2], 2: [6]}}


def test_happy_numbers(run):
    def is_happy(number):
        seen = set()
        while number not in seen:
            seen.add(number)
            number = sum(int(digit) ** 2 for digit in str(number))
        return number == 1

    result = run(load_flow("happy-numbers"), {"numbers": [[*range(30), 7]]}, batch_size=8)
    assert result["verdicts"] == in_order({0: [(n, is_happy(n)) for n in range(30)]})
