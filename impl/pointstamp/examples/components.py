"""Label each node with the least id in its connected component, for each epoch's edges."""

import pointstamp as ps
from pointstamp.graph import Graph, Ids


def build(vertices: bool = False, ids: Ids = "auto") -> ps.Dataflow:
    """With `vertices`, an input of that name lists the nodes that are on no edge."""
    flow = ps.Dataflow()
    sample = [[(2, 3), (1, 3), (7, 8)], [(5, 4)]]
    graph = Graph.from_inputs(flow, ids=ids, vertices=vertices, sample=sample)
    graph.weak_components(name="components").output("labels")
    return flow
