"""The least weight of a path from a source to each node, for each epoch's weighted edges."""

import pointstamp as ps
from pointstamp.graph import Graph, Ids


def build(
    source: str = "1", directed: bool = True, vertices: bool = False, ids: Ids = "auto"
) -> ps.Dataflow:
    """With `vertices`, an input of that name lists the nodes that are on no edge."""
    flow = ps.Dataflow()
    sample = [[(1, 2, 0.5), (2, 3, 1.0), (1, 3, 4.0)]]
    graph = Graph.from_inputs(
        flow, ids=ids, vertices=vertices, directed=directed, weighted=True, sample=sample
    )
    graph.shortest_paths(source, name="shortest-paths").output("distances")
    return flow
