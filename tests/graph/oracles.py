"""The algorithms' results, by NetworkX."""

import networkx as nx
import numpy as np
import pytest

import pointstamp as ps
from pointstamp.graph import Graph

ALGORITHMS = ["weak", "strong", "ranks", "hops", "distances"]
ROUNDS = 4


def flow_of(algorithms, source, directed=True):
    flow = ps.Dataflow()
    graph = Graph.from_inputs(flow, vertices=True, directed=directed, weighted=True)
    streams = {
        "weak": graph.weak_components,
        "strong": graph.strong_components,
        "ranks": lambda: graph.pagerank(ROUNDS),
        "hops": lambda: graph.breadth_first(source),
        "distances": lambda: graph.shortest_paths(source),
    }
    for name in algorithms:
        streams[name]().output(name)
    return flow


def expected(algorithm, edges, vertices, source, directed=True):
    graph = nx.MultiDiGraph() if directed else nx.MultiGraph()
    graph.add_nodes_from(vertices)
    graph.add_weighted_edges_from(edges)
    graph = graph.to_directed()
    if algorithm == "weak":
        return labels(nx.weakly_connected_components(graph))
    if algorithm == "strong":
        return labels(nx.strongly_connected_components(graph))
    if algorithm == "ranks":
        step = np.linalg.matrix_power(nx.google_matrix(graph, weight=None), ROUNDS)
        return pytest.approx(dict(zip(graph, step.mean(axis=0), strict=True)), rel=1e-9)
    weight = "weight" if algorithm == "distances" else None
    return dict.fromkeys(graph) | nx.shortest_path_length(graph, source, weight=weight)


def labels(components):
    return {node: least for nodes in components for least in [min(nodes)] for node in nodes}


def by_node(rows):
    found = dict(rows)
    assert len(found) == len(rows)
    return found
