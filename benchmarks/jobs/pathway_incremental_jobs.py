"""Pathway's components in a closed loop: the whole graph, and then one new edge in each epoch."""

import csv

import harness
from harness import Context, Figures
from pathway_jobs import ClosedLoop, Edge, _labels, _run_to_file, consolidate, environment

NEW_EDGES = [(1_000_000 + i, 7 * i) for i in range(100)]
"""Each is to a new node, so each epoch has output, by which the loop knows that it is over."""


def components(ctx: Context) -> Figures:
    def epochs() -> list[list[dict[str, int]]]:
        with (ctx.inputs / "edges.csv").open(newline="") as file:
            graph = [{name: int(row[name]) for name in row} for row in csv.DictReader(file)]
        return [graph, *([{"src": src, "dst": dst}] for src, dst in NEW_EDGES)]

    loop = ClosedLoop(epochs)
    labels = _labels(loop.table(Edge))
    loop.watch(labels)
    _run_to_file(ctx, labels)
    if not loop.seconds:  # Only the first process drives the loop.
        return {}
    load, *updates = loop.seconds
    return {"load_s": load} | harness.percentiles(updates)


if __name__ == "__main__":
    harness.main("pathway", {"components": components}, environment, consolidate)
