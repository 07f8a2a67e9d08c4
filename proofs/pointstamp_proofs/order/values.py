"""The Python values that the symbols for graphs stand for. Tests evaluate the axioms on them."""

from collections.abc import Iterator
from graphlib import TopologicalSorter
from typing import Literal, NamedTuple

from pointstamp_spec.could_result_in import CouldResultIn
from pointstamp_spec.graph import Crossing, Graph, Node, Scope
from pointstamp_spec.plan import Plan
from pointstamp_spec.pointstamps import Location
from pointstamp_spec.summary import Summary


class NodePort(NamedTuple):
    """A port of any node. A plan's locations are those of its stages only."""

    node: Node
    side: Literal["in", "out"]
    number: int = 0

    @property
    def depth(self) -> int:
        return len(self.node.input_scope if self.side == "in" else self.node.output_scope)


Path = tuple[NodePort, ...]
"""The ports on a path, in order. There is at least one."""

Part = Node | Scope
"""A node, or a whole loop."""


class GraphOrder(CouldResultIn):
    """A plan's order, with the graph that the plan was made from."""

    def __init__(self, plan: Plan, graph: Graph) -> None:
        super().__init__(plan)
        self.nodes = {node.name: node for node in graph.nodes}
        self.links = [
            (
                NodePort(self.nodes[source.node], "out", source.number),
                NodePort(self.nodes[target.node], "in", target.number),
            )
            for source, target in graph.links
        ]
        self.ranks = self._sort_parts()

    def members(self, stage: str) -> list[Node]:
        """The nodes that a stage runs: one, or several that were fused."""
        return [self.nodes[name] for name in self.plan.stages[stage].operators or [stage]]

    def port_at(self, location: Location) -> NodePort:
        stage, side, number = location
        return NodePort(self.members(stage)[0 if side == "in" else -1], side, number)

    def hops_from(self, port: NodePort) -> list[NodePort]:
        if port.side == "in":
            return [NodePort(port.node, "out", number) for number in range(port.node.outputs)]
        return [target for source, target in self.links if source == port]

    def simple_paths(self, start: NodePort) -> Iterator[Path]:
        """The paths from `start` that pass no port twice."""
        unexplored: list[Path] = [(start,)]
        while unexplored:
            path = unexplored.pop()
            yield path
            unexplored += [(*path, port) for port in self.hops_from(path[-1]) if port not in path]

    def _sort_parts(self) -> dict[Part, int]:
        """Each part belongs to one scope, so one sort does for all scopes."""
        forward: TopologicalSorter[Part] = TopologicalSorter()
        for node in self.nodes.values():
            for level in range(len(node.scope) + 1):
                forward.add(part_at(node, level))
        for source, target in self.links:
            if source.node.kind is not Crossing.FEEDBACK:
                level = source.depth
                forward.add(part_at(target.node, level), part_at(source.node, level))
        return {part: rank for rank, part in enumerate(forward.static_order())}


def part_at(node: Node, level: int) -> Part:
    """The node as seen from inside `level` of its loops, where a deeper loop counts as one node."""
    return node if level == len(node.scope) else node.scope[: level + 1]


def summary_of(path: Path) -> Summary:
    passed = (port.node.kind for port in path[:-1] if port.side == "in")
    return Summary(path[0].depth).through(kind for kind in passed if isinstance(kind, Crossing))
