"""Vertex programs in the manner of Pregel, on arrays, and graph algorithms written as such."""

from pointstamp.graph.graph import Graph, Ids
from pointstamp.graph.program import Program
from pointstamp.graph.superstep import Edges, Superstep

__all__ = ["Edges", "Graph", "Ids", "Program", "Superstep"]
