"""The kill campaign's jobs: generated inputs, and their answers by Counter and NetworkX."""

import csv
import json
import random
from collections import Counter
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import networkx as nx


@dataclass(frozen=True, eq=False)
class Workload:
    flow: str
    input: str
    output: str
    path: Path
    records: list
    oracle: object

    def check(self, output, epoch_size):
        """The file must hold each epoch's rows once, and the epochs in order."""
        rows = _rows_of(output)
        start = 0
        for epoch, expected in enumerate(_answers(self, epoch_size)):
            found = sorted(rows[start : start + len(expected)])
            assert found == expected, f"epoch {epoch}: {_difference(found, expected)}"
            start += len(expected)
        assert len(rows) == start, f"{len(rows) - start} rows too many"


def generate(folder, seed, scale):
    """At scale 1, a job lasts for about ten kills."""
    chance = random.Random(seed)
    words = [f"w{number}" for number in range(3_000)]
    phrases = [" ".join(chance.choices(words, k=chance.randrange(16))) for _ in range(20_000)]
    workloads = []
    for flow, count in ("wordcount", 500_000), ("wordcount-rows", 200_000):
        lines = chance.choices(phrases, k=int(count * scale))
        path = folder / f"{flow}.txt"
        path.write_text("\n".join(lines) + "\n")
        workloads.append(Workload(flow, "lines", "counts", path, lines, _word_counts))

    # About one edge to a node gives a giant component with long paths, and many small ones.
    nodes = int(150_000 * scale)
    edges = [(chance.randrange(nodes), chance.randrange(nodes)) for _ in range(nodes)]
    path = folder / "edges.csv"
    path.write_text("src,dst\n" + "".join(f"{src},{dst}\n" for src, dst in edges))
    return [*workloads, Workload("components", "edges", "labels", path, edges, _labels)]


@cache
def _answers(workload, epoch_size):
    records, size = workload.records, epoch_size or len(workload.records)
    epochs = (records[start : start + size] for start in range(0, len(records), size))
    return [sorted(f"{key} {value}" for key, value in workload.oracle(each)) for each in epochs]


def _word_counts(lines):
    return Counter(word for line in lines for word in line.split()).items()


def _labels(edges):
    for component in nx.connected_components(nx.Graph(edges)):
        label = min(component)
        yield from ((node, label) for node in component)


def _rows_of(path):
    lines = path.read_text().splitlines()
    rows = csv.reader(lines[1:]) if path.suffix == ".csv" else json.loads(f"[{','.join(lines)}]")
    fields = (row.values() if isinstance(row, dict) else row for row in rows)
    return [f"{key} {value}" for key, value in fields]


def _difference(found, expected):
    lost, extra = Counter(expected) - Counter(found), Counter(found) - Counter(expected)
    return f"{len(lost)} rows lost {list(lost)[:3]}, {len(extra)} wrong {list(extra)[:3]}"
