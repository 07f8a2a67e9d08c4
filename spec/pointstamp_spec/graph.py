"""The logical graph: nodes in nested loops, and the links between their ports."""

from collections import Counter
from dataclasses import dataclass
from enum import Enum
from graphlib import CycleError, TopologicalSorter
from typing import NamedTuple

from pointstamp_spec.errors import FlowError

Scope = tuple[str, ...]
"""The names of the loops around a node, outermost first."""


class Role(Enum):
    """A node at which work happens."""

    INPUT = "input"
    VERTEX = "vertex"
    OUTPUT = "output"


class Crossing(Enum):
    """A node that only changes the time of what passes through it."""

    INGRESS = "ingress"
    """Enters a loop: appends a counter of 0."""
    EGRESS = "egress"
    """Leaves a loop: drops the last counter."""
    FEEDBACK = "feedback"
    """Goes round a loop: adds 1 to the last counter."""


class Port(NamedTuple):
    node: str
    number: int = 0


@dataclass(frozen=True)
class Node:
    """Ingress and egress nodes belong to the loop that they lead into or out of."""

    name: str
    kind: Role | Crossing
    scope: Scope = ()
    inputs: int = 1
    outputs: int = 1

    @property
    def input_scope(self) -> Scope:
        return self.scope[:-1] if self.kind is Crossing.INGRESS else self.scope

    @property
    def output_scope(self) -> Scope:
        return self.scope[:-1] if self.kind is Crossing.EGRESS else self.scope


class Link(NamedTuple):
    source: Port
    target: Port


@dataclass(frozen=True)
class Graph:
    """A graph in which every cycle advances time. Any other is refused with a `FlowError`."""

    nodes: tuple[Node, ...]
    links: tuple[Link, ...]

    def __post_init__(self) -> None:
        for name, uses in Counter(node.name for node in self.nodes).items():
            if uses > 1:
                raise FlowError(f"the name {name!r} is used {uses} times")
        nodes = {node.name: node for node in self.nodes}
        for link in self.links:
            _check_link(link, nodes)
        linked = {link.target for link in self.links}
        for node in self.nodes:
            _check_node(node, linked)
        scopes = {node.scope[:depth] for node in self.nodes for depth in range(len(node.scope) + 1)}
        for scope in sorted(scopes):
            _check_cycles(scope, nodes, self.links)


def describe(scope: Scope) -> str:
    return f"inside {scope[-1]!r}" if scope else "outside every loop"


def _check_link(link: Link, nodes: dict[str, Node]) -> None:
    for port in link:
        if port.node not in nodes:
            raise FlowError(f"a link names {port.node!r}, which is not in the graph")
    source, target = nodes[link.source.node], nodes[link.target.node]
    if link.source.number not in range(source.outputs):
        raise FlowError(f"{source.name!r} has no output port {link.source.number}")
    if link.target.number not in range(target.inputs):
        raise FlowError(f"{target.name!r} has no input port {link.target.number}")
    if source.output_scope != target.input_scope:
        raise FlowError(
            f"{source.name!r} sends {describe(source.output_scope)}, but {target.name!r} "
            f"receives {describe(target.input_scope)}"
        )


def _check_node(node: Node, linked: set[Port]) -> None:
    if isinstance(node.kind, Crossing) and not node.scope:
        raise FlowError(f"{node.name!r} belongs to no loop")
    if node.kind in (Role.INPUT, Role.OUTPUT) and node.scope:
        raise FlowError(f"{node.name!r} is {describe(node.scope)}; it must be outside every loop")
    for number in range(node.inputs):
        if Port(node.name, number) not in linked:
            raise FlowError(f"nothing is connected to {node.name!r}")


def _check_cycles(scope: Scope, nodes: dict[str, Node], links: tuple[Link, ...]) -> None:
    """A cycle within a scope must pass that scope's own feedback.

    An inner loop counts as one node, because leaving it forgets how often it went round.
    """

    def as_seen_from_scope(node: Node) -> str:
        return node.name if node.scope == scope else f"loop {node.scope[len(scope)]!r}"

    forward: TopologicalSorter[str] = TopologicalSorter()
    for link in links:
        source, target = nodes[link.source.node], nodes[link.target.node]
        if source.output_scope == scope and source.kind is not Crossing.FEEDBACK:
            forward.add(as_seen_from_scope(target), as_seen_from_scope(source))
    try:
        forward.prepare()
    except CycleError as error:
        raise FlowError(
            f"the cycle {' -> '.join(error.args[1])} passes no feedback of its own loop, "
            "so time would not advance on it"
        ) from None
