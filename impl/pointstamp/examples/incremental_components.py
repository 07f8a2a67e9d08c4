"""Keep each node labelled with the least id in its component, while edges come and go.

Nothing here knows about updates. It says how to label a graph from scratch, and the operators do
the rest. Each node draws a *lot*, and takes the least that it or a neighbour has, until none
changes. The nodes that end with the same lot are a component.

To spread the ids themselves would be shorter. But along a path whose ids are in order, each node
would take every lesser id in turn, which is quadratic. Of lots it takes about log n.
"""

from collections.abc import Callable
from typing import Any, Literal
from unicodedata import normalize

import numpy as np
import pyarrow as pa

import pointstamp as ps
from pointstamp.incremental import Collection

ROUNDS_PER_RANK = 64


def links_of(edges: Collection) -> Collection:
    """Each edge in both directions. It is there or not, however often it has come and gone."""
    edges = edges.distinct()
    forwards = edges.select({"node": "src", "neighbour": "dst"})
    return forwards.concat(edges.select({"node": "dst", "neighbour": "src"}))


def least_lots(links: Collection, lots: Collection, rank: Callable[[Any], int]) -> Collection:
    """For each node, the least lot among those of the nodes that it is connected to.

    Lots of a low rank start first. Any ranking gives the same result, but if the least lots have a
    head start, few nodes take one that they would only lose again.
    """

    def spread(held: Collection, links: Collection, lots: Collection) -> Collection:
        offers = held.join(links, on="node").select({"node": "neighbour"}, "lot")
        lots = lots.postpone("lot", lambda lot: ROUNDS_PER_RANK * rank(lot))
        return offers.concat(lots).group_by("node").min("lot")

    # This always converges, but a lot crosses only one edge in each round.
    return lots.iterate(spread, links, lots, start_empty=True, max_rounds=None)


# Lots. They look random, no two ids have the same, and their rank is their number of bits.


def shuffled(bits: Any) -> Any:
    """A permutation of the unsigned 64-bit integers, for one or for an array."""
    for _ in range(2):
        bits = (bits ^ bits >> 32) * 0x9E3779B97F4A7C15 + 1 & 2**64 - 1
    return bits ^ bits >> 32


def draw_integer(node: int) -> tuple[int, int]:
    return node, shuffled(node % 2**64) - 2**63


def draw_integers(nodes: pa.RecordBatch) -> list[Any]:
    bits = nodes["node"].to_numpy().view(np.uint64)
    return [nodes["node"], (shuffled(bits) ^ 2**63).view(np.int64)]


def rank_of_integer(lot: int) -> int:
    return (lot + 2**63).bit_length()


def draw_text(node: str) -> tuple[str, str]:
    return node, f"{shuffled(ps.key_hash(node)) >> 32:08x}{node}"


def rank_of_text(lot: str) -> int:
    return int(lot[:8], 16).bit_length()


# The flow


def with_all_fields(edges: Any) -> Any:
    if not isinstance(edges, list):
        if not any(column.null_count for column in edges.columns):
            return edges
        edges = [tuple(edge.values()) for edge in edges.to_pylist()]
    for edge in edges:
        if None in edge or "" in edge:
            raise ps.InputError(f"input 'edges': the edge {edge} lacks one of its fields")
    return edges


def with_tidy_ids(edge: tuple[Any, ...]) -> tuple[Any, ...]:
    """The spaces around an id mean nothing, nor does how its accents are encoded."""
    return tuple(normalize("NFC", f.strip()) if isinstance(f, str) else f for f in edge)


def build(
    ids: Literal["int", "text"] = "int",
    diffs: bool = True,
    window: int | None = None,
    epochs: bool = False,
    ranked: bool = True,
) -> ps.Dataflow:
    """Without `diffs`, the input has no diff column. A `window` keeps only its latest epochs.

    With `epochs`, the output's first column is the epoch. Unless `ranked`, all lots start at once.
    """
    if ids not in ("int", "text"):
        raise ps.FlowError(f"ids must be 'int' or 'text', not {ids!r}")
    kind = int if ids == "int" else str
    columns = {"src": kind, "dst": kind} | ({"diff": int} if diffs else {})
    changes = [[(kind(1), kind(2), 1), (kind(2), kind(3), 1)], [(kind(1), kind(2), -1)]]
    sample = [[change[: len(columns)] for change in epoch] for epoch in changes]

    flow = ps.Dataflow()
    stream = flow.input("edges", columns, sample=sample)
    stream = (stream if kind is int else stream.map(with_tidy_ids)).map_batches(with_all_fields)
    edges = (Collection.from_changes if diffs else Collection.from_rows)(stream, ["src", "dst"])
    links = links_of(edges if window is None else edges.window(window))

    nodes = links.select("node").distinct()
    rank: Callable[[Any], int]
    if kind is int:
        lots = nodes.map(draw_integer, ["node", "lot"], in_bulk=draw_integers)
        rank = rank_of_integer
    else:
        lots, rank = nodes.map(draw_text, ["node", "lot"]), rank_of_text
    members = least_lots(links, lots, rank if ranked else lambda lot: 0)
    names = members.select("lot", {"label": "node"}).group_by("lot").min("label")
    labels = members.join(names, on="lot").select("node", "label")
    labels.output("labels", epoch_column="epoch" if epochs else None)
    return flow
