"""Graphs, of any size and depth. The axioms say what `Graph` checks, and mention no time."""

from z3 import And, If, Not, Or

from pointstamp_proofs.kernel import Statement, axiom
from pointstamp_proofs.logic import Expression, Formula, function, implies, new_sort, variables
from pointstamp_proofs.order.times import NUMBER, below, i
from pointstamp_proofs.order.values import GraphOrder, NodePort, Part, part_at
from pointstamp_spec.graph import Crossing, Node
from pointstamp_spec.language.terms import Sort

NODE, PORT, PART = new_sort("Node"), new_sort("NodePort"), new_sort("Part")


@function([NODE], Sort.TRUTH, r"\mathrm{ingress}(#1)")
def is_ingress(node: Node) -> bool:
    """The node leads into a loop."""
    return node.kind is Crossing.INGRESS


@function([NODE], Sort.TRUTH, r"\mathrm{egress}(#1)")
def is_egress(node: Node) -> bool:
    """The node leads out of a loop."""
    return node.kind is Crossing.EGRESS


@function([NODE], Sort.TRUTH, r"\mathrm{feedback}(#1)")
def is_feedback(node: Node) -> bool:
    """The node leads round a loop."""
    return node.kind is Crossing.FEEDBACK


@function([NODE], NUMBER, r"\mathrm{loops}(#1)")
def node_depth(node: Node) -> int:
    """How many loops the node belongs to."""
    return len(node.scope)


@function([PORT], NODE, r"\mathrm{node}(#1)")
def port_node(port: NodePort) -> Node:
    """The node that has the port."""
    return port.node


@function([PORT], Sort.TRUTH, r"\mathrm{receives}(#1)")
def port_receives(port: NodePort) -> bool:
    """The port is an input of its node, and not an output."""
    return port.side == "in"


@function([PORT], NUMBER, r"\mathrm{depth}(#1)")
def port_depth(port: NodePort) -> int:
    """How many counters a time has at the port."""
    return port.depth


@function([PORT, PORT], Sort.TRUTH, r"\mathrm{link}(#1, #2)", reads_plan=True)
def ports_linked(order: GraphOrder, source: NodePort, target: NodePort) -> bool:
    """The graph has a link from the first port to the second."""
    return (source, target) in order.links


@function([NODE, NUMBER], PART, r"\mathrm{part}(#1, #2)")
def node_part(node: Node, level: int) -> Part:
    """The node as seen from inside so many of its loops: itself, or the next loop around it."""
    return part_at(node, level)


@function([PART], NUMBER, r"\mathrm{rank}(#1)", reads_plan=True)
def part_rank(order: GraphOrder, part: Part) -> int:
    """The place of a node or a loop in a topological order of the scope around it."""
    return order.ranks[part]


def is_crossing(node: Expression) -> Formula:
    return Or(is_ingress(node), is_egress(node), is_feedback(node))


def input_depth(node: Expression) -> Expression:
    return If(is_ingress(node), node_depth(node) - 1, node_depth(node))


def output_depth(node: Expression) -> Expression:
    return If(is_egress(node), node_depth(node) - 1, node_depth(node))


def part_of(port: Expression, level: Expression) -> Expression:
    return node_part(port_node(port), level)


def hop(source: Expression, target: Expression) -> Formula:
    """One step of a path: along a link, or from any input of a node to any of its outputs."""
    within = And(
        port_receives(source), Not(port_receives(target)), port_node(source) == port_node(target)
    )
    return Or(ports_linked(source, target), within)


(n,) = variables("n", NODE)
a, b, c = variables("a b c", PORT)
(_part,) = variables("m", PART)

NODE_KINDS = axiom(
    Statement(
        "nodes-have-one-kind",
        "A node is at most one of ingress, egress and feedback, and those belong to a loop.",
        And(
            Not(And(is_ingress(n), is_egress(n))),
            Not(And(is_ingress(n), is_feedback(n))),
            Not(And(is_egress(n), is_feedback(n))),
            node_depth(n) >= If(is_crossing(n), 1, 0),
        ),
        [[node_depth(n)]],
    )
)
PORT_DEPTH = axiom(
    Statement(
        "port-depth-defined",
        "A port is inside its node's loops, except that an ingress receives, and an egress sends, "
        "outside the innermost.",
        port_depth(a)
        == If(port_receives(a), input_depth(port_node(a)), output_depth(port_node(a))),
        [[port_depth(a)]],
    )
)
LINK_ENDS = axiom(
    Statement(
        "links-keep-their-depth",
        "A link runs from an output to an input at the same depth.",
        implies(
            ports_linked(a, b),
            And(Not(port_receives(a)), port_receives(b), port_depth(a) == port_depth(b)),
        ),
        [[ports_linked(a, b)]],
    )
)
LINK_SCOPE = axiom(
    Statement(
        "links-keep-their-loops",
        "Both ends of a link are inside the same loops.",
        implies(ports_linked(a, b), below(i, port_depth(a)), part_of(a, i) == part_of(b, i)),
        [[ports_linked(a, b), part_of(a, i)], [ports_linked(a, b), part_of(b, i)]],
    )
)
LINKS_GO_FORWARD = axiom(
    Statement(
        "scopes-are-sorted",
        "Each scope has a topological order, if its inner loops count as single nodes and the "
        "links from its feedbacks are left out. A graph is refused unless that sort succeeds.",
        implies(
            ports_linked(a, b),
            Not(is_feedback(port_node(a))),
            part_rank(part_of(a, port_depth(a))) < part_rank(part_of(b, port_depth(a))),
        ),
        [[ports_linked(a, b)]],
    )
)
RANKS = axiom(
    Statement(
        "ranks-count-from-zero",
        "No place in a topological order is negative.",
        part_rank(_part) >= 0,
        [[part_rank(_part)]],
    )
)

DEPTHS = (NODE_KINDS, PORT_DEPTH, LINK_ENDS)
"""All that it takes to follow the depth along a hop."""
