from itertools import pairwise

import pytest

from pointstamp_spec.errors import FlowError
from pointstamp_spec.graph import Graph, Link, Node, Port, Role
from tests.spec.plans import EGRESS, FEEDBACK, INGRESS

OUTER, INNER = ("outer",), ("outer", "inner")
NODES = {
    node.name: node
    for node in [
        Node("input", Role.INPUT, inputs=0),
        Node("top", Role.VERTEX),
        Node("enter", INGRESS, OUTER),
        Node("body", Role.VERTEX, OUTER),
        Node("again", FEEDBACK, OUTER),
        Node("leave", EGRESS, OUTER),
        Node("enter2", INGRESS, INNER),
        Node("body2", Role.VERTEX, INNER),
        Node("again2", FEEDBACK, INNER),
        Node("leave2", EGRESS, INNER),
        Node("output", Role.OUTPUT, outputs=0),
    ]
}
THROUGH = "input enter body enter2 body2 leave2 leave output"
SOURCE = NODES["input"]


def graph(*walks):
    """The graph that links each name in a walk to the next."""
    pairs = [pair for walk in walks for pair in pairwise(walk.split())]
    names = dict.fromkeys(name for pair in pairs for name in pair)
    links = tuple(Link(Port(source), Port(target)) for source, target in pairs)
    return Graph(tuple(NODES[name] for name in names), links)


def test_nested_loops_with_a_feedback_each_are_accepted():
    assert len(graph(THROUGH, "body2 again2 body2", "leave2 again body").nodes) == 10


@pytest.mark.parametrize(
    ("walks", "cycle"),
    [
        (["input top top"], "top -> top"),
        ([THROUGH, "body again body", "body body"], "body -> body"),
        ([THROUGH, "body2 body2"], "body2 -> body2"),
    ],
)
def test_a_cycle_without_a_feedback_is_refused(walks, cycle):
    with pytest.raises(FlowError, match=f"{cycle} passes no feedback"):
        graph(*walks)


@pytest.mark.parametrize(
    "walk", ["input enter body enter2 again2 leave2 body", "input top enter again leave top"]
)
def test_a_cycle_that_passes_only_an_inner_feedback_is_refused(walk):
    with pytest.raises(FlowError, match="no feedback of its own loop"):
        graph(walk)


@pytest.mark.parametrize(
    ("walk", "message"),
    [
        ("input body", "'input' sends outside every loop, but 'body' receives inside 'outer'"),
        ("input enter body output", "'body' sends inside 'outer', but 'output' receives outside"),
        ("input enter body2", "'enter' sends inside 'outer', but 'body2' receives inside 'inner'"),
        ("input enter2", "'enter2' receives inside 'outer'"),
    ],
)
def test_a_link_across_a_loop_boundary_is_refused(walk, message):
    with pytest.raises(FlowError, match=message):
        graph(walk)


@pytest.mark.parametrize(
    ("node", "links", "message"),
    [
        (SOURCE, [], "'input' is used 2 times"),
        (NODES["top"], [], "nothing is connected to 'top'"),
        (NODES["top"], [Link(Port("input"), Port("lost"))], "'lost', which is not in the graph"),
        (NODES["top"], [Link(Port("input", 1), Port("top"))], "no output port 1"),
        (NODES["top"], [Link(Port("input"), Port("top", 1))], "no input port 1"),
        (Node("stray", FEEDBACK), [], "'stray' belongs to no loop"),
        (Node("deep", Role.INPUT, OUTER, inputs=0), [], "must be outside every loop"),
    ],
)
def test_a_malformed_graph_is_refused_by_name(node, links, message):
    with pytest.raises(FlowError, match=message):
        Graph((SOURCE, node), tuple(links))


def test_a_cycle_is_refused_in_a_scope_that_has_no_node_of_its_own():
    nodes = (Node("enter", INGRESS, ("loop",)), Node("leave", EGRESS, ("loop",)))
    links = (Link(Port("enter"), Port("leave")), Link(Port("leave"), Port("enter")))
    with pytest.raises(FlowError, match="passes no feedback"):
        Graph(nodes, links)


def test_a_node_may_share_its_name_with_a_loop():
    nodes = (Node("loop", Role.INPUT, inputs=0), Node("enter", INGRESS, ("loop",)))
    assert Graph(nodes, (Link(Port("loop"), Port("enter")),)).nodes == nodes
