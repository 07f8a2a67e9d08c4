"""The operators that the rules of watermarks add: on sets of nodes and of times, and on marks."""

import math
from collections.abc import Hashable

from pointstamp_spec.language.operators import operator
from pointstamp_spec.language.terms import Sort

TRUTH, NUMBER, NODE, NODES = Sort.TRUTH, Sort.NUMBER, Sort.NODE, Sort.NODES
MARKS, INSTANTS = Sort.MARKS, Sort.INSTANTS

Nodes = frozenset[Hashable]
Instants = frozenset[float]
Marks = frozenset[tuple[Hashable, float]]
"""Pairs of a node and its watermark, with no node twice."""

# Times


@operator([], NUMBER, r"\infty")
def forever() -> float:
    """The watermark at the end of the input."""
    return math.inf


@operator([NUMBER, NUMBER], NUMBER, "#1 - #2")
def less(time: float, span: float) -> float:
    """The time that is earlier by a span."""
    return time - span


@operator([NUMBER, INSTANTS], TRUTH, r"#1 \in #2")
def occurs(time: float, times: Instants) -> bool:
    """The time is one of the set."""
    return time in times


@operator([], INSTANTS, r"\emptyset")
def no_instants() -> Instants:
    """No times."""
    return frozenset()


@operator([INSTANTS, NUMBER], INSTANTS, r"#1 \cup \{#2\}")
def with_instant(times: Instants, time: float) -> Instants:
    """The set, and the time."""
    return times | {time}


@operator([INSTANTS, NUMBER], INSTANTS, r"#1 \setminus \{#2\}")
def without_instant(times: Instants, time: float) -> Instants:
    """The set without the time."""
    return times - {time}


@operator([INSTANTS, INSTANTS], INSTANTS, r"#1 \cup #2")
def pooled(left: Instants, right: Instants) -> Instants:
    """The times on either side."""
    return left | right


@operator([INSTANTS, NUMBER], INSTANTS, r"\mathrm{since}(#1, #2)")
def since(times: Instants, start: float) -> Instants:
    """The times of the set that are no earlier than this one."""
    return frozenset(time for time in times if time >= start)


@operator([INSTANTS, NUMBER], INSTANTS, r"\mathrm{before}(#1, #2)")
def before(times: Instants, end: float) -> Instants:
    """The times of the set that are earlier than this one."""
    return frozenset(time for time in times if time < end)


@operator([NUMBER, INSTANTS], NUMBER, r"\min(#1, #2)")
def soonest(time: float, times: Instants) -> float:
    """The earliest of a time and the times of a set."""
    return min({time, *times})


# Nodes


@operator([Sort.PARTITION], NODE, "#1")
def as_node(partition: Hashable) -> Hashable:
    """A partition, as the key of a mark or the member of a set."""
    return partition


@operator([NODE, NODES], TRUTH, r"#1 \in #2")
def belongs(node: Hashable, nodes: Nodes) -> bool:
    """The node is one of the set."""
    return node in nodes


@operator([], NODES, r"\emptyset")
def no_nodes() -> Nodes:
    """No nodes."""
    return frozenset()


@operator([NODES, NODE], NODES, r"#1 \cup \{#2\}")
def with_node(nodes: Nodes, node: Hashable) -> Nodes:
    """The set, and the node."""
    return nodes | {node}


@operator([NODES, NODE], NODES, r"#1 \setminus \{#2\}")
def without_node(nodes: Nodes, node: Hashable) -> Nodes:
    """The set without the node."""
    return nodes - {node}


# Marks


@operator([], MARKS, r"\emptyset")
def no_marks() -> Marks:
    """No marks."""
    return frozenset()


@operator([NODE, MARKS], TRUTH, r"#1 \in \mathrm{dom}(#2)")
def has_mark(node: Hashable, marks: Marks) -> bool:
    """The node has a mark."""
    return node in dict(marks)


@operator([MARKS, NODE], NUMBER, r"\mathrm{mark}(#1, #2)")
def mark_of(marks: Marks, node: Hashable) -> float:
    """The node's mark, or zero if it has none."""
    return dict(marks).get(node, 0)


@operator([MARKS, NODE, NUMBER], MARKS, r"\mathrm{set}(#1, #2, #3)")
def with_mark(marks: Marks, node: Hashable, time: float) -> Marks:
    """The marks, with this time as the node's."""
    return frozenset({**dict(marks), node: time}.items())


@operator([NODES, MARKS], TRUTH, r"#1 \subseteq \mathrm{dom}(#2)")
def all_marked(nodes: Nodes, marks: Marks) -> bool:
    """Each of the nodes has a mark."""
    return nodes <= dict(marks).keys()


@operator([MARKS, NODES], TRUTH, r"\mathrm{dom}(#1) \subseteq #2")
def only_marks(marks: Marks, nodes: Nodes) -> bool:
    """Each node that has a mark is one of the set."""
    return dict(marks).keys() <= nodes


@operator([NODES], TRUTH, r"#1 = \emptyset")
def is_deserted(nodes: Nodes) -> bool:
    """The set is empty."""
    return not nodes


@operator([MARKS, NODES], NUMBER, r"\mathrm{combined}(#1, #2)")
def combined(marks: Marks, idle: Nodes) -> float:
    """The least mark of a node outside the set. If there is none, the greatest mark, or zero."""
    active = [time for node, time in marks if node not in idle]
    return min(active) if active else max((time for _, time in marks), default=0)
