"""Keep each node labelled with the least id in its component, while edges come and go.

Nothing here knows about updates. It says how to label a graph from scratch: each node takes the
least label that it or a neighbour has, until none changes. The operators do the rest.
"""

import operator
from collections.abc import Callable
from typing import Any, Literal

import pyarrow.compute as pc

import pointstamp as ps
from pointstamp.incremental import Collection

ROUNDS_PER_RANK = 64


def links_of(edges: Collection) -> Collection:
    """Each edge in both directions. It is there or not, however often it has come and gone."""
    edges = edges.distinct()
    forwards = edges.select({"node": "src", "neighbour": "dst"})
    return forwards.concat(edges.select({"node": "dst", "neighbour": "src"}))


def least_labels(links: Collection, seeds: Collection, rank: Callable[[Any], int]) -> Collection:
    """For each node, the least label among the seeds that it is connected to.

    Labels of a low rank start first. Any ranking gives the same result, but if the least labels
    have a head start, few nodes take one that they would only lose again.
    """

    def spread(labels: Collection, links: Collection, seeds: Collection) -> Collection:
        offers = labels.join(links, on="node").select({"node": "neighbour"}, "label")
        seeds = seeds.postpone("label", lambda label: ROUNDS_PER_RANK * rank(label))
        return offers.concat(seeds).group_by("node").min("label")

    # This always converges, but a label crosses only one edge in each round.
    return seeds.iterate(spread, links, seeds, start_empty=True, max_rounds=None)


def bits(label: int) -> int:
    return max(label, 0).bit_length()


def with_all_fields(edges: Any) -> Any:
    is_list = isinstance(edges, list)
    if any(None in edge for edge in edges) if is_list else any(c.null_count for c in edges.columns):
        raise ps.InputError("input 'edges': an edge lacks one of its fields")
    return edges


def build(
    ids: Literal["int", "text"] = "int",
    diffs: bool = True,
    window: int | None = None,
    ranked: bool = True,
) -> ps.Dataflow:
    """Without `diffs`, the input has no diff column. A `window` keeps only its latest epochs."""
    kind = {"int": int, "text": str}[ids]
    columns = {"src": kind, "dst": kind} | ({"diff": int} if diffs else {})
    changes = [[(1, 2, 1), (2, 3, 1)], [(1, 2, -1)]]
    sample = [[change[: len(columns)] for change in epoch] for epoch in changes]

    flow = ps.Dataflow()
    stream = flow.input("edges", columns, sample=sample).map_batches(with_all_fields)
    edges = (Collection.from_changes if diffs else Collection.from_rows)(stream, ["src", "dst"])
    links = links_of(edges if window is None else edges.window(window))
    # Only the lesser end of an edge can be the least of a component.
    upwards = links.filter(operator.le, in_bulk=lambda batch: pc.less_equal(*batch.columns))
    own_ids = upwards.select("node", {"label": "node"})
    rank = bits if ranked and kind is int else lambda label: 0
    least_labels(links, own_ids, rank).output("labels")
    return flow
