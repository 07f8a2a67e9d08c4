"""Time each superstep along a path of 10,000 nodes, to show that later ones cost no more."""

import argparse
import statistics
import tempfile
import time
from collections import defaultdict
from itertools import pairwise
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.table import Table

import pointstamp as ps
from pointstamp.graph import Graph, Program, Superstep
from pointstamp.graph.paths import BreadthFirst
from pointstamp.graph.weak_components import UnionFind, downhill

PARTS = 4


class Timed(Program):
    """Another program, which notes in a file when each of its supersteps begins."""

    def __init__(self, program: Program, log: Path) -> None:
        self._program, self._log = program, log
        vars(self).update(combiners=program.combiners, aggregators=program.aggregators)

    def initial(self, ids: Any) -> Any:
        return self._program.initial(ids)

    def compute(self, step: Superstep) -> None:
        with self._log.open("a") as log:
            log.write(f"{step.number} {time.time()}\n")
        self._program.compute(step)


def round_times(program: Program, nodes: int, workers: int) -> list[float]:
    """Milliseconds from the start of each superstep to that of the next."""
    with tempfile.TemporaryDirectory() as folder:
        log, flow = Path(folder) / "log", ps.Dataflow()
        edges = flow.input("edges", {"src": int, "dst": int}).to_columns()
        graph = Graph(edges.map_batches(downhill))
        graph.run(Timed(program, log), max_rounds=None).output("result")
        ps.run(flow, {"edges": [list(pairwise(range(nodes)))]}, workers=workers)
        starts = defaultdict(list)
        for number, moment in map(str.split, log.read_text().splitlines()):
            starts[int(number)].append(float(moment))
    ordered = [min(starts[number]) for number in sorted(starts)]
    return [1000 * (later - earlier) for earlier, later in pairwise(ordered)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nodes", type=int, default=10_000)
    parser.add_argument("--workers", type=int, default=2)
    options = parser.parse_args()
    quarters = (f"quarter {part + 1}" for part in range(PARTS))
    table = Table("median ms a round", "rounds", *quarters, "last / first")
    for name, program in ("bfs", BreadthFirst(options.nodes - 1)), ("components", UnionFind()):
        times = round_times(program, options.nodes, options.workers)
        cuts = [len(times) * part // PARTS for part in range(PARTS + 1)]
        medians = [statistics.median(times[start:end]) for start, end in pairwise(cuts)]
        cells = [f"{each:.2f}" for each in (*medians, medians[-1] / medians[0])]
        table.add_row(name, f"{len(times) + 1:,}", *cells)
    Console(width=120).print(table)


if __name__ == "__main__":
    main()
