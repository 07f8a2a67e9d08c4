"""How many edges each node is from a source, by breadth-first search of each epoch's edges."""

import pointstamp as ps
from pointstamp.graph import Graph, Ids


def build(
    source: str = "1", directed: bool = True, vertices: bool = False, ids: Ids = "auto"
) -> ps.Dataflow:
    """With `vertices`, an input of that name lists the nodes that are on no edge."""
    flow = ps.Dataflow()
    sample = [[("1", "2"), ("2", "3"), ("4", "1")], [("1", "5" if ids == "int" else "b")]]
    graph = Graph.from_inputs(flow, ids=ids, vertices=vertices, directed=directed, sample=sample)
    graph.breadth_first(source, name="bfs").output("distances")
    return flow
