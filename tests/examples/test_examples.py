import csv
import gzip
from collections import Counter

import networkx
import pytest

import pointstamp as ps
from pointstamp.loading import load_flow
from tests.simulation import in_order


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
