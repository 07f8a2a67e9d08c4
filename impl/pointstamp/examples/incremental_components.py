"""Keep each node labelled with the least id in its component, while edges come and go.

Nothing here knows about updates. `components` says how to label a graph from scratch: each node
takes the least label that it or a neighbour has, until none changes. The operators do the rest.
"""

from typing import Any, Literal

import pointstamp as ps
from pointstamp.incremental import Collection

ROUNDS_PER_BIT = 64


def head_start(label: Any) -> int:
    """Small labels go first, so most nodes never take a label that they would only lose again."""
    return ROUNDS_PER_BIT * max(label, 0).bit_length() if isinstance(label, int) else 0


def components(edges: Collection, prioritise: bool = True) -> Collection:
    """From rows of `src` and `dst` to rows of `node` and `label`."""
    edges = edges.distinct()  # An edge is there or not, however often it has come and gone.
    forwards = edges.select({"node": "src", "neighbour": "dst"})
    links = forwards.concat(edges.select({"node": "dst", "neighbour": "src"}))
    own_ids = links.select("node", {"label": "node"})

    def spread(labels: Collection, links: Collection, own_ids: Collection) -> Collection:
        offers = labels.join(links, on="node").select({"node": "neighbour"}, "label")
        if prioritise:
            own_ids = own_ids.postpone("label", head_start)
        return offers.concat(own_ids).group_by("node").min("label")

    # This always converges, but a label moves only one edge in each round.
    return own_ids.empty().iterate(spread, links, own_ids, max_rounds=10**9)


def build(
    ids: Literal["int", "text"] = "int",
    diffs: bool = True,
    window: int | None = None,
    prioritise: bool = True,
) -> ps.Dataflow:
    """Without `diffs`, the input has no diff column. A `window` keeps only its latest epochs."""
    kind = {"int": int, "text": str}[ids]
    columns = {"src": kind, "dst": kind} | ({"diff": int} if diffs else {})
    changes = [[(1, 2, 1), (2, 3, 1)], [(1, 2, -1)]]
    sample = [[change[: len(columns)] for change in epoch] for epoch in changes]

    flow = ps.Dataflow()
    stream = flow.input("edges", columns, sample=sample)
    admit = Collection.from_changes if diffs else Collection.from_rows
    edges = admit(stream.map_batches(with_both_ends), ["src", "dst"])
    components(edges if window is None else edges.window(window), prioritise).output("labels")
    return flow


def with_both_ends(edges: Any) -> Any:
    is_list = isinstance(edges, list)
    if any(None in edge for edge in edges) if is_list else any(c.null_count for c in edges.columns):
        raise ps.InputError("input 'edges': an edge lacks one of its fields")
    return edges
