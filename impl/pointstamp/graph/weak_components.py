"""Weak components, as union-find by messages.

A message is a *link*, which tells a vertex of another that is connected to it. In each superstep:

- A vertex takes the least id that it has heard of as its label.
- It links every greater candidate, its old label included, to the new label. So nothing that it
  knew is lost.
- If its label changed, it *follows* that label: it sends the label a link to itself.
- A vertex that is its own label keeps its followers, by sending them to itself. Any other passes
  them on to its label.

Following halves every chain of labels each time round, so that even a long path takes few rounds.
When no link is new, every label is a vertex that kept its own id: the least of its component.
"""

from collections.abc import Mapping
from typing import ClassVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pointstamp.graph.arrays import Array, distinct_pairs
from pointstamp.graph.program import Program
from pointstamp.graph.superstep import Superstep


def downhill(edges: pa.RecordBatch) -> dict[str, pa.Array]:
    """Edges that lead from the greater id to the lesser, which makes them the first links."""
    ends = edges["src"], edges["dst"]
    return {"src": pc.max_element_wise(*ends), "dst": pc.min_element_wise(*ends)}


class UnionFind(Program):
    aggregators: ClassVar = {"is busy": np.logical_or}

    def initial(self, ids: Array) -> Mapping[str, Array]:
        return {"label": ids}

    def compute(self, step: Superstep) -> None:
        step.vote_to_halt()
        if step.number == 0:
            edges = step.edges()
            at, other = edges.sources, edges.targets
        elif step.aggregated("is busy"):
            at, other = step.received("link", like=step.ids)
        else:
            return
        old = step.values["label"]
        new = step.values["label"] = old.copy()
        np.minimum.at(new, at, other)

        # Picking by positions is several times as fast as by a scattered mask.
        node, label = step.ids[at], new[at]
        is_waiting = (other > node) & (label == node)
        waits = np.flatnonzero(is_waiting)
        passed_on = np.flatnonzero((other != node) & (other != label) & ~is_waiting)
        changed = np.flatnonzero(new != old)
        outgrown = np.flatnonzero((new != old) & (old != step.ids))
        targets = np.concatenate([other[passed_on], old[outgrown], new[changed]])
        links = np.concatenate([label[passed_on], new[outgrown], step.ids[changed]])
        step.send("link", *distinct_pairs(targets, links))
        step.send("link", node[waits], other[waits])
        step.aggregate("is busy", len(links) > 0)
