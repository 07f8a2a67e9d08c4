"""Graphs: streams of edges and vertices, on which programs run."""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any, Literal

import pyarrow as pa
import pyarrow.compute as pc

import pointstamp as ps
from pointstamp.graph.ids import EDGES, VERTICES, UnifyIds, Width, narrowed, width_of
from pointstamp.graph.pagerank import PageRank
from pointstamp.graph.paths import BreadthFirst, ShortestPaths
from pointstamp.graph.pregel import run_program
from pointstamp.graph.program import Program
from pointstamp.graph.strong_components import strong_components
from pointstamp.graph.weak_components import UnionFind, downhill

DEFAULT_MAX_ROUNDS = 10_000

Ids = Literal["auto", "int", "text"]


class Graph:
    """A graph for each epoch. See :doc:`graphs`.

    :param edges: has the columns ``src`` and ``dst``, which hold integers or text.
    :param vertices: has the column ``node``. It need only name those that are on no edge.
    :param directed: if false, each edge also leads back. A self-loop is not doubled.
    :param edge_values: the further columns of `edges` that programs can read.
    :param parse_ids: whether ids that are text become integers, if all of an epoch's can.
    """

    def __init__(
        self,
        edges: ps.ColumnStream,
        vertices: ps.ColumnStream | None = None,
        *,
        directed: bool = True,
        edge_values: Sequence[str] = (),
        parse_ids: bool = False,
    ) -> None:
        if not all(isinstance(each, ps.ColumnStream) for each in (edges, vertices or edges)):
            raise ps.FlowError("a graph is made from streams of columns: call to_columns() first")
        if isinstance(edge_values, str) or {"src", "dst"} & set(edge_values):
            raise ps.FlowError(f"edge_values must list further columns, not {edge_values!r}")
        self._is_directed, self._edge_values = directed, tuple(edge_values)
        edges, widths = _checked(edges, EDGES, self._edge_values, parse_ids)
        listed = []
        if vertices:
            vertices, more_widths = _checked(vertices, VERTICES, (), parse_ids)
            listed, widths = [vertices.exchange("node")], widths.concat(more_widths)
        self._edges, self._vertices = edges.exchange("src").apply(
            UnifyIds, widths.broadcast(), *listed, outputs=2
        )

    @classmethod
    def from_inputs(
        cls,
        flow: ps.Dataflow,
        *,
        ids: Ids = "auto",
        vertices: bool = False,
        directed: bool = True,
        weighted: bool = False,
        sample: Iterable[Iterable[Any]] | None = None,
    ) -> "Graph":
        """Declare the input ``edges``. With ``ids="auto"``, its ids may be integers or text.

        With `weighted` it has a third column, ``weight``. With `vertices` there is also an input
        of that name, with the column ``node``. `sample` is for the edges.
        """
        if ids not in ("auto", "int", "text"):
            raise ps.FlowError(f"ids must be 'auto', 'int' or 'text', not {ids!r}")
        kind = int if ids == "int" else str
        values = {"weight": float} if weighted else {}
        columns = {"src": kind, "dst": kind, **values}
        edges = flow.input("edges", columns, sample=sample).to_columns()
        nodes = None
        if vertices:
            no_nodes = None if sample is None else [list[str]()]
            nodes = flow.input("vertices", {"node": kind}, sample=no_nodes).to_columns()
        return cls(
            edges, nodes, directed=directed, edge_values=list(values), parse_ids=ids == "auto"
        )

    def run(
        self,
        program: Program,
        *,
        max_rounds: int | None = DEFAULT_MAX_ROUNDS,
        name: str | None = None,
    ) -> ps.ColumnStream:
        """``node`` and the program's result for each vertex, once all sleep and none has a message.

        The job fails if that takes more than `max_rounds` supersteps. `name` is the loop's.
        """
        return run_program(program, self._usable_edges(), self._vertices, max_rounds, name)

    def weak_components(self, *, name: str | None = None) -> ps.ColumnStream:
        """``node`` and ``label``: the least id that it is connected to, whatever the directions."""
        links = self._edges.map_batches(downhill)
        return run_program(UnionFind(), links, self._vertices, None, name).select("node", "label")

    def strong_components(self, *, name: str | None = None) -> ps.ColumnStream:
        """``node`` and ``label``: the least id that it both reaches and is reached from."""
        labels = strong_components(self._usable_edges(), self._vertices, name)
        return labels.select("node", "label")

    def pagerank(
        self, rounds: int = 20, *, damping: float = 0.85, name: str | None = None
    ) -> ps.ColumnStream:
        """``node`` and ``rank``. A repeated edge counts each time. The ranks add up to 1."""
        ranks = self.run(PageRank(rounds, damping), max_rounds=None, name=name)
        return ranks.select("node", "rank")

    def breadth_first(self, source: int | str, *, name: str | None = None) -> ps.ColumnStream:
        """``node`` and ``distance``: the fewest edges from the source, or null with no path."""
        distances = self.run(BreadthFirst(source), max_rounds=None, name=name)
        return distances.select("node", "distance")

    def shortest_paths(
        self, source: int | str, *, weight: str = "weight", name: str | None = None
    ) -> ps.ColumnStream:
        """``node`` and ``distance``: the least weight of a path from the source, or null."""
        if weight not in self._edge_values:
            raise ps.FlowError(f"{weight!r} is not among the graph's edge_values")
        distances = self.run(ShortestPaths(source, weight), max_rounds=None, name=name)
        return distances.select("node", "distance")

    def _usable_edges(self) -> ps.ColumnStream:
        edges: ps.ColumnStream = self._edges
        return edges if self._is_directed else edges.map_batches(_there_and_back)


def _checked(
    rows: ps.ColumnStream, port: int, values: Sequence[str], parse: bool
) -> tuple[ps.ColumnStream, "ps.Stream[Width]"]:
    rows = rows.map_batches(partial(narrowed, port=port, values=values, parse=parse))
    return rows, rows.rows().map_batches(partial(width_of, port=port, parse=parse))


def _there_and_back(edges: pa.RecordBatch) -> pa.RecordBatch:
    proper = edges.filter(pc.not_equal(edges["src"], edges["dst"]))
    src, dst, *values = proper.columns
    return pa.concat_batches([edges, pa.record_batch([dst, src, *values], schema=edges.schema)])
