"""Label each node with the least id in its strong component, for each epoch's edges."""

import pointstamp as ps
from pointstamp.graph import Graph, Ids


def build(vertices: bool = False, ids: Ids = "auto") -> ps.Dataflow:
    """With `vertices`, an input of that name lists the nodes that are on no edge."""
    flow = ps.Dataflow()
    graph = Graph.from_inputs(flow, ids=ids, vertices=vertices, sample=[[(1, 2), (2, 1), (2, 3)]])
    graph.strong_components(name="scc").output("labels")
    return flow
