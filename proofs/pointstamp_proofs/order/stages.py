"""Work at a stage's input could result in work at its outputs, at that time or later.

A stage runs one node of the graph, or a chain of them that the planner has fused.
"""

from z3 import And, Not

from pointstamp_proofs.kernel import Fact, Statement, axiom, by_induction, follows
from pointstamp_proofs.logic import Expression, Formula, function, implies, some, variables
from pointstamp_proofs.lower import precedes
from pointstamp_proofs.order import graphs, paths, summaries
from pointstamp_proofs.order.graphs import (
    NODE,
    PORT,
    a,
    b,
    c,
    hop,
    is_crossing,
    port_depth,
    port_node,
    port_receives,
    ports_linked,
)
from pointstamp_proofs.order.path_laws import SUMMARY_FITS
from pointstamp_proofs.order.paths import (
    PATH,
    p,
    path_end,
    path_extended,
    path_start,
    path_staying,
    path_summary,
)
from pointstamp_proofs.order.pointstamps import (
    SOME_PATH_WILL_DO,
    WELL_FORMED,
    graph_port,
    time_of,
    x,
    y,
)
from pointstamp_proofs.order.summaries import has_fields
from pointstamp_proofs.order.summary_laws import IDENTITY
from pointstamp_proofs.order.times import NUMBER, below, i, no_later
from pointstamp_proofs.order.values import GraphOrder, NodePort
from pointstamp_spec.graph import Node
from pointstamp_spec.language.terms import Sort
from pointstamp_spec.pointstamps import Pointstamp


@function([Sort.POINTSTAMP, Sort.STAGE], Sort.TRUTH, r"\mathrm{input}(#1, #2)")
def is_input(pointstamp: Pointstamp, stage: str) -> bool:
    """The pointstamp is at an input port of the stage."""
    return pointstamp.location[:2] == (stage, "in")


@function([Sort.POINTSTAMP, Sort.STAGE], Sort.TRUTH, r"\mathrm{output}(#1, #2)")
def is_output(pointstamp: Pointstamp, stage: str) -> bool:
    """The pointstamp is at an output port of the stage."""
    return pointstamp.location[:2] == (stage, "out")


@function([Sort.STAGE], NUMBER, r"\mathrm{fused}(#1)", reads_plan=True)
def stage_fused(order: GraphOrder, stage: str) -> int:
    """How many nodes follow the first in the stage."""
    return len(order.members(stage)) - 1


@function([Sort.STAGE, NUMBER], NODE, r"\mathrm{member}(#1, #2)", reads_plan=True)
def stage_member(order: GraphOrder, stage: str, position: int) -> Node:
    """One of the nodes that the stage runs. The first is at position 0."""
    return order.members(stage)[position]


@function([NODE], PORT, r"\mathrm{inlet}(#1)")
def node_inlet(node: Node) -> NodePort:
    """The node's first input port."""
    return NodePort(node, "in")


@function([NODE], PORT, r"\mathrm{outlet}(#1)")
def node_outlet(node: Node) -> NodePort:
    """The node's first output port."""
    return NodePort(node, "out")


def _input_of(port: Expression, node: Expression) -> Formula:
    return And(port_receives(port), port_node(port) == node)


def _output_of(port: Expression, node: Expression) -> Formula:
    return And(Not(port_receives(port)), port_node(port) == node)


(v,) = variables("v", Sort.STAGE)
_first, _last = stage_member(v, 0), stage_member(v, stage_fused(v))
_member, _next = stage_member(v, i), stage_member(v, i + 1)

# Definitions

STAGE_PORTS = axiom(
    Statement(
        "stage-ports-defined",
        "A stage has the inputs of its first node, and the outputs of its last.",
        And(
            stage_fused(v) >= 0,
            is_input(x, v) == _input_of(graph_port(x), _first),
            is_output(x, v) == _output_of(graph_port(x), _last),
        ),
        [[is_input(x, v)], [is_output(x, v)]],
    )
)
NO_CROSSINGS = axiom(
    Statement(
        "stages-hold-no-crossing",
        "No node of a stage is an ingress, an egress or a feedback.",
        implies(i >= 0, i <= stage_fused(v), Not(is_crossing(_member))),
        [[_member]],
    )
)
CHAINED = axiom(
    Statement(
        "fused-nodes-are-linked",
        "Each node of a stage but the last is linked to the next.",
        implies(
            below(i, stage_fused(v)),
            And(
                port_node(node_outlet(_member)) == _member,
                port_node(node_inlet(_next)) == _next,
                ports_linked(node_outlet(_member), node_inlet(_next)),
            ),
        ),
    )
)

# The way through a stage


def _timeless(path: Expression, start: Expression, end: Expression) -> Formula:
    """The path runs between the ports, and its summary changes nothing."""
    unchanged = has_fields(path_summary(path), port_depth(start), 0, 0)
    return And(path_start(path) == start, path_end(path) == end, unchanged)


def _at_once(start: Expression, end: Expression) -> Formula:
    return some(PATH, lambda path: _timeless(path, start, end))


_plain_hop = And(hop(b, c), Not(is_crossing(port_node(b))))

_EXTENDS = follows(
    Statement(
        "plain-hops-keep-the-summary",
        "A path that changes no time still changes none after a hop that passes no crossing.",
        implies(_timeless(p, a, b), _plain_hop, _at_once(a, c)),
    ),
    paths.EXTENDING.where({p: p, b: c}),
    paths.LAST_HOP.where({p: path_extended(p, c)}),
    paths.NO_HOPS,
    summaries.THEN_FIELDS,
    SUMMARY_FITS,
    graphs.PORT_DEPTH,
)
_GOES_ON = follows(
    Statement(
        "plain-hops-take-no-time",
        "What is reached with no change of time is so reached one plain hop further on.",
        implies(_at_once(a, b), _plain_hop, _at_once(a, c)),
    ),
    _EXTENDS.fixing(a, b, c),
)
_AT_THE_START = follows(
    Statement("staying-takes-no-time", "A port reaches itself with no change.", _at_once(a, a)),
    paths.STAYING.fixing(a),
    paths.NO_HOPS.where({p: path_staying(a)}),
)


def _hop_between(source: Expression, target: Expression) -> Fact:
    return _GOES_ON.where({a: a, b: source, c: target})


_ALONG_THE_CHAIN = by_induction(
    Statement(
        "stages-take-no-time",
        "From an input of a stage, a path that changes no time runs to each output of each node.",
        implies(
            _input_of(a, _first),
            i >= 0,
            i <= stage_fused(v),
            _output_of(b, _member),
            _at_once(a, b),
        ),
    ),
    i,
    NO_CROSSINGS,
    graphs.LINK_ENDS,
    CHAINED.fixing(v, i),
    _AT_THE_START.fixing(a),
    _hop_between(a, b),
    _hop_between(node_outlet(_member), node_inlet(_next)),
    _hop_between(node_inlet(_next), b),
    fixing=[a, v],
)

THROUGH = follows(
    Statement(
        "through",
        "A pointstamp at an input of a stage strictly precedes each one at an output of that stage "
        "whose time is no earlier.",
        implies(is_input(x, v), is_output(y, v), no_later(time_of(x), time_of(y)), precedes(x, y)),
        [[is_input(x, v), is_output(y, v)]],
    ),
    STAGE_PORTS,
    WELL_FORMED,
    IDENTITY,
    _ALONG_THE_CHAIN.where({a: graph_port(x), b: graph_port(y), v: v, i: stage_fused(v)}),
    SOME_PATH_WILL_DO.fixing(x, y),
)
