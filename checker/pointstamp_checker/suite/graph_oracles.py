"""What the graph examples must publish for one epoch's edges, with their default parameters."""

from collections.abc import Iterable, Mapping
from typing import Any

import networkx

Epoch = list[Any]
EpochOutputs = dict[str, list[Any]]


def weak_components(edges: Epoch) -> EpochOutputs:
    return _labels(networkx.weakly_connected_components(_graph(edges)))


def strong_components(edges: Epoch) -> EpochOutputs:
    return _labels(networkx.strongly_connected_components(_graph(edges)))


def ranks(edges: Epoch) -> EpochOutputs:
    graph = _graph(edges)
    rank = {node: 1 / len(graph) for node in graph}
    for _ in range(20):
        dangling = sum(rank[node] for node in graph if not graph.out_degree(node))
        inflow = {node: dangling / len(graph) for node in graph}
        for src, dst in graph.edges():
            inflow[dst] += rank[src] / graph.out_degree(src)
        rank = {node: 0.15 / len(graph) + 0.85 * inflow[node] for node in graph}
    return {"ranks": list(rank.items())}


def distances(edges: Epoch) -> EpochOutputs:
    """From node 1. An edge without a weight counts as 1."""
    graph = _graph(edges)
    sources = [node for node in graph if str(node) == "1"]
    found: Mapping[Any, Any] = {}
    if sources:
        found = networkx.multi_source_dijkstra_path_length(graph, sources)
    return {"distances": [(node, found.get(node)) for node in graph]}


def _graph(edges: Epoch) -> Any:
    ids = [str(end) for edge in edges for end in edge[:2]]
    are_integers = all(
        each.removeprefix("-").isdecimal() and str(int(each)) == each for each in ids
    )
    kind = int if are_integers else str
    graph: Any = networkx.MultiDiGraph()
    for src, dst, *weight in edges:
        graph.add_edge(kind(src), kind(dst), weight=weight[0] if weight else 1)
    return graph


def _labels(components: Iterable[set[Any]]) -> EpochOutputs:
    return {"labels": [(node, min(nodes)) for nodes in components for node in nodes]}
