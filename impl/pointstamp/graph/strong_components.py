"""Strong components, by colouring forwards and backwards in a loop within a loop.

Each vertex has a priority, and learns the least priority among the vertices that reach it, and
among those that it reaches. If the two are the same, it is in that vertex's component and is done.
An edge whose ends learnt different things is in no component. What is left goes round again.

Priorities are in no relation to the order of ids. So, even on a sorted path or cycle, a vertex is
expected to change its mind a logarithmic number of times, and each pass to cut the graph in pieces.
"""

from collections.abc import Mapping
from hashlib import blake2b
from typing import ClassVar

import numpy as np
import pyarrow as pa

import pointstamp as ps
from pointstamp.graph.arrays import Array
from pointstamp.graph.pregel import run_program
from pointstamp.graph.program import Program
from pointstamp.graph.superstep import Superstep


def strong_components(
    edges: ps.ColumnStream, vertices: ps.ColumnStream, name: str | None
) -> ps.ColumnStream:
    loop = edges.loop(name, max_rounds=None)
    edges_left, vertices_left = loop.feedback(edges), loop.feedback(vertices)
    edges = loop.enter(edges.select("src", "dst")).concat(edges_left.stream)
    vertices = loop.enter(vertices).concat(vertices_left.stream)
    colours = run_program(
        Colouring(), edges.map_batches(both_ways), vertices, None, f"{loop.name}-colouring"
    )

    is_done = ps.column("above") == ps.column("below")
    undone = colours.filter(~is_done)
    vertices_left.connect(undone.select("node"))
    by_src = edges.join(undone.select({"src": "node"}, "above", "below"), on="src")
    alike = by_src.join(undone.select({"dst": "node"}, "above", "below"), ["dst", "above", "below"])
    edges_left.connect(alike.select("src", "dst"))

    members = loop.leave(colours.filter(is_done).select("node", {"root": "above"}))
    labels = members.group_by("root").aggregate(label=("node", "min"))
    return members.join(labels, on="root")


def both_ways(edges: pa.RecordBatch) -> dict[str, pa.Array]:
    return {
        "src": pa.concat_arrays([edges["src"], edges["dst"]]),
        "dst": pa.concat_arrays([edges["dst"], edges["src"]]),
        "is_forward": np.arange(2 * len(edges)) < len(edges),
    }


class Colouring(Program):
    """Spreads the least priority `above` a vertex along edges, and that `below` it against them."""

    combiners: ClassVar = {"above": np.minimum, "below": np.minimum}

    def initial(self, ids: Array) -> Mapping[str, Array]:
        return dict.fromkeys(["above", "below"], priorities(ids))

    def compute(self, step: Superstep) -> None:
        for side, is_forward in ("above", True), ("below", False):
            old = step.values[side]
            new = step.values[side] = np.minimum(old, step.combined(side, old))
            has_news = (new != old) | (step.number == 0)
            if has_news.any():
                edges = step.edges(has_news)
                usable = edges.value("is_forward") == is_forward
                step.send(side, edges.targets[usable], new[edges.sources[usable]])
        step.vote_to_halt()


def priorities(ids: Array) -> Array:
    """A different value for each id, in a scrambled order."""
    if ids.dtype == object:
        texts = list(map(str, ids))
        return np.array([blake2b(t.encode(), digest_size=4).hexdigest() + t for t in texts], object)
    mixed = ids.view(np.uint64)
    for _ in range(3):  # Both steps can be undone, so no two ids meet.
        mixed = mixed * np.uint64(0x9E3779B97F4A7C15)
        mixed ^= mixed >> np.uint64(32)
    return mixed.view(np.int64)
