"""Time each round along a path of 10,000 nodes, to show that later ones cost no more.

Both loops reach one more node in each round, and note the moment at which they do.
"""

import argparse
import tempfile
import time
from collections.abc import Mapping
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray
from rich.console import Console
from rich.table import Table

import pointstamp as ps
from pointstamp.graph import Graph, Program, Superstep
from pointstamp.incremental import Collection

QUARTERS = 4
# The last quarter's median over the first's. Time that followed the round would give 7.
MOST_GROWTH = 1.25


class Reach(Program):
    combiners: ClassVar = {"reached": np.logical_or}

    def initial(self, ids: NDArray[Any]) -> Mapping[str, NDArray[Any]]:
        return {"moment": np.zeros(len(ids))}

    def compute(self, step: Superstep) -> None:
        is_reached = step.combined("reached", False) | (step.ids == 0)
        step.values["moment"][is_reached] = time.monotonic()
        step.send_along_edges("reached", True, where=is_reached)
        step.vote_to_halt()


def by_vertex_program(path: list[tuple[int, int]], workers: int) -> list[float]:
    flow = ps.Dataflow()
    Graph.from_inputs(flow, ids="int").run(Reach(), max_rounds=None).output("moments")
    rows = ps.run(flow, {"edges": [path]}, workers=workers)["moments"][0]
    return [moment for _, moment in sorted(rows)]


def note_moment(file: Path, node: int) -> bool:
    """A collection's rows must not depend on the clock, so the moments go into a file."""
    with file.open("r+b", buffering=0) as moments:
        moments.seek(8 * node)
        moments.write(np.float64(time.monotonic()).tobytes())
    return True


def by_collections(path: list[tuple[int, int]], workers: int) -> list[float]:
    def spread(reached: Collection, edges: Collection, roots: Collection) -> Collection:
        onward = reached.filter(partial(note_moment, file)).join(edges, on="src")
        return onward.select({"src": "dst"}).concat(roots).distinct()

    with tempfile.TemporaryDirectory() as folder:
        file, flow = Path(folder) / "moments", ps.Dataflow()
        np.zeros(len(path) + 1).tofile(file)
        edges = Collection.from_rows(flow.input("edges"), ["src", "dst"])
        roots = Collection.from_rows(flow.input("roots"), ["src"])
        roots.iterate(spread, edges, roots, max_rounds=None).output("reached")
        ps.run(flow, {"edges": [path], "roots": [[(0,)]]}, workers=workers)
        return np.fromfile(file).tolist()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nodes", type=int, default=10_000)
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--repeats", type=int, default=5)
    options = parser.parse_args()
    path = list(pairwise(range(options.nodes)))
    quarters = (f"quarter {number + 1}" for number in range(QUARTERS))
    table = Table("median ms a round", *quarters, "last / first", f"at most {MOST_GROWTH}")
    for name, loop in ("vertex program", by_vertex_program), ("collections", by_collections):
        # The root is left out, since a collection meets it again in the second round.
        runs = [loop(path, options.workers)[1:] for _ in range(options.repeats)]
        times = 1000 * np.diff(runs)
        if times.shape[1] != len(path) - 1 or times.min() <= 0:
            raise SystemExit(f"{name}: the nodes were not reached one after another")
        # A slow spell of the machine can last a whole quarter, so each is taken over all runs.
        medians = [np.median(quarter) for quarter in np.array_split(times, QUARTERS, axis=1)]
        growth = medians[-1] / medians[0]
        cells = [f"{each:.2f}" for each in (*medians, growth)]
        table.add_row(name, *cells, "yes" if growth <= MOST_GROWTH else "NO")
    Console(width=120).print(table)


if __name__ == "__main__":
    main()
