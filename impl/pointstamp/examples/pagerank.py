"""The PageRank of each node after so many rounds, for each epoch's edges."""

import pointstamp as ps
from pointstamp.graph import Graph, Ids


def build(
    rounds: int = 20,
    damping: float = 0.85,
    directed: bool = True,
    vertices: bool = False,
    ids: Ids = "auto",
) -> ps.Dataflow:
    """With `vertices`, an input of that name lists the nodes that are on no edge."""
    flow = ps.Dataflow()
    sample = [[(1, 2), (1, 3), (2, 3)]]
    graph = Graph.from_inputs(flow, ids=ids, vertices=vertices, directed=directed, sample=sample)
    graph.pagerank(rounds, damping=damping, name="pagerank").output("ranks")
    return flow
