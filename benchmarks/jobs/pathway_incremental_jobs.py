"""Pathway's components in a closed loop: the whole graph, and then one new edge in each epoch.

As in our job, the edges wait in an array and go in as Python rows, and a callback gets the changes.
"""

from collections import Counter
from collections.abc import Iterator
from typing import Any

import harness
import numpy as np
import pathway as pw
from harness import Context, Figures
from pathway_jobs import ClosedLoop, Edge, _labels, _run, environment

EDGES_AT_ONCE = 50_000
NEW_EDGES = [(100_000_000 + i, 7 * i) for i in range(100)]
"""Each is to a new node, so each epoch has output, by which the loop knows that it is over."""


class CollectingLoop(ClosedLoop):
    def watch(self, table: pw.Table) -> None:
        self.labels: Counter[tuple[int, int]] = Counter()
        super().watch(table)

    def note(self, key: pw.Pointer, row: dict[str, Any], time: int, is_addition: bool) -> None:
        self.labels[row["node"], row["label"]] += 1 if is_addition else -1
        self._changed = True


def rows(edges: Any) -> Iterator[dict[str, int]]:
    for first in range(0, len(edges), EDGES_AT_ONCE):
        for src, dst in edges[first : first + EDGES_AT_ONCE].tolist():
            yield {"src": src, "dst": dst}


def components(ctx: Context) -> Figures:
    def epochs() -> list[Any]:
        graph = np.loadtxt(ctx.inputs / "edges.csv", np.int64, delimiter=",", skiprows=1)
        return [rows(graph), *([{"src": src, "dst": dst}] for src, dst in NEW_EDGES)]

    loop = CollectingLoop(epochs)
    loop.watch(_labels(loop.table(Edge)))
    _run()
    if not loop.seconds:  # Only the first process drives the loop.
        return {}
    answered = ctx.seconds_until(loop.ended)
    ctx.write(f"{node},{label}" for node, label in loop.labels.elements())
    load, *updates = loop.seconds
    return {"load_s": load, "answered_s": answered} | harness.percentiles(updates)


if __name__ == "__main__":
    harness.main("pathway", {"components": components}, environment)
