"""The bundled examples, against the public data sets and on files of each format."""

import csv
import gzip
import json
from collections import Counter

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import pointstamp as ps
from pointstamp.graph import Graph
from pointstamp.loading import load_flow
from tests.graph.oracles import by_node
from tests.simulation import simulate

EXAMPLES = {"bfs": "bfs", "wcc": "components", "sssp": "shortest-paths", "pr": "pagerank"}
UNREACHED = ("9223372036854775807", "infinity")


def fields_of(path):
    return [line.split() for line in path.read_text().splitlines() if line.strip()]


@pytest.mark.parametrize("is_example", [False, True])
@pytest.mark.parametrize("directed", [True, False])
@pytest.mark.parametrize("algorithm", EXAMPLES)
def test_the_references_of_graphalytics(data, algorithm, directed, is_example):
    folder, prefix = data / "graphalytics", "" if directed else "un"
    if is_example:
        stem = folder / "example" / f"example-{prefix}directed"
        answers = stem.with_name(f"{stem.name}-{algorithm.upper()}")
        source, rounds = 1 if directed else 2, 2
    else:
        stem = folder / algorithm / f"{prefix}dir-input"
        answers = stem.with_name(f"{prefix}dir-output")
        source, rounds = 1, 14 if directed else 26
    if stem.with_suffix(".e").exists():
        edges = [
            tuple(row[: 2 + (algorithm == "sssp")]) for row in fields_of(stem.with_suffix(".e"))
        ]
        vertices = [node for (node,) in fields_of(stem.with_suffix(".v"))]
    else:
        edges = [(src, dst) for src, *targets in fields_of(stem) for dst in targets]
        vertices = [row[0] for row in fields_of(stem)]
        directed = True  # These files list both directions.

    params = {"directed": directed} | (
        {"rounds": rounds} if algorithm == "pr" else {"source": source}
    )
    flow = load_flow(
        EXAMPLES[algorithm], {"vertices": True} | ({} if algorithm == "wcc" else params)
    )
    (epochs,) = simulate(flow, {"edges": [edges], "vertices": [vertices]}, batch_size=50).values()
    published = {
        int(node): None if value.lower() in UNREACHED else pytest.approx(float(value), rel=1e-4)
        for node, value in fields_of(answers)
    }
    assert by_node(epochs[0]) == published


def test_the_components_of_snap_graphs(data):
    counts = {"wiki-Vote": (7115, 24, 7066, 5816, 1300), "CollegeMsg": (1899, 4, 1893, 601, 1294)}
    flow = ps.Dataflow()
    for name in counts:
        graph = Graph(flow.input(name, {"src": str, "dst": str}).to_columns(), parse_ids=True)
        graph.weak_components().output(f"weak {name}")
        graph.strong_components().output(f"strong {name}")
    result = ps.run(flow, {name: data / "snap" / f"{name}.txt.gz" for name in counts}, workers=2)
    for name, published in counts.items():
        weak, strong = (
            Counter(by_node(result[f"{kind} {name}"][0]).values()) for kind in ("weak", "strong")
        )
        sizes = len(weak), max(weak.values()), len(strong), max(strong.values())
        assert (strong.total(), *sizes) == published


def test_every_format_gives_the_same_labels(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    edges = [(10, 9), (9, 10), (9, 2**64 - 1)]
    snap = "# Directed graph\r\n# FromNodeId\tToNodeId\r\n"
    snap += "".join(f"{src}\t{dst}\t1082040961\r\n" for src, dst in edges)
    (tmp_path / "a.txt").write_bytes(snap.encode())
    (tmp_path / "b.txt.gz").write_bytes(gzip.compress(snap.encode()))
    (tmp_path / "c.csv").write_text("dst,src\n" + "".join(f"{d},{s}\n" for s, d in edges))
    (tmp_path / "d.jsonl").write_text("".join(f"{json.dumps(edge)}\n" for edge in edges))
    src, dst = zip(*edges, strict=True)
    pq.write_table(pa.table({"src": src, "dst": pa.array(dst, pa.uint64())}), "e.parquet")

    inputs, flow = {path.name: path for path in sorted(tmp_path.iterdir())}, ps.Dataflow()
    for name in inputs:
        graph = Graph(flow.input(name, {"src": str, "dst": str}).to_columns(), parse_ids=True)
        graph.strong_components().output(name)
    outputs = {"c.csv": "out.csv", "d.jsonl": "out.jsonl", "e.parquet": "out.parquet"}
    result = ps.run(flow, inputs, outputs)

    labels = {10: 9, 9: 9, 2**64 - 1: 2**64 - 1}
    assert by_node(result["a.txt"][0]) == by_node(result["b.txt.gz"][0]) == labels
    tables = [
        csv.reader((tmp_path / "out.csv").read_text().splitlines()[1:]),
        map(json.loads, (tmp_path / "out.jsonl").read_text().splitlines()),
        (row.values() for row in pq.read_table("out.parquet").to_pylist()),
    ]
    for rows in tables:
        assert {int(node): int(label) for node, label in rows} == labels
