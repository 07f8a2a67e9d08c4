"""All that Z3 is told of the operators on times, nodes and marks."""

from collections.abc import Hashable

import z3

from pointstamp_proofs.kernel import Statement, axiom
from pointstamp_proofs.logic import Expression, Formula, function, implies, variables
from pointstamp_proofs.lower import operator_symbol
from pointstamp_proofs.watermarks.vocabulary import (
    belongs,
    has_mark,
    is_event_time,
    k,
    mark_of,
    occurs,
    s,
    x,
    y,
)
from pointstamp_spec.language import marks
from pointstamp_spec.language.marks import Marks, Nodes
from pointstamp_spec.language.terms import Operator, Sort

S, T = variables("S T", Sort.INSTANTS)
(U,) = variables("U", Sort.NODES)
(W,) = variables("W", Sort.MARKS)


@function([Sort.MARKS, Sort.NODES], Sort.NODE, r"\mathrm{decider}(#1, #2)")
def decider(among: Marks, idle: Nodes) -> Hashable:
    """A node whose mark is the combined one, and that is outside the set if any such is."""
    time = marks.combined.meaning(among, idle)
    found = [node for node, mark in among if mark == time]
    return min(found, key=lambda node: node in idle, default=None)


@function([Sort.NODES, Sort.MARKS], Sort.NODE, r"\mathrm{unmarked}(#1, #2)")
def unmarked(nodes: Nodes, among: Marks) -> Hashable:
    """One of the nodes that has no mark, if there is one."""
    return next(iter(nodes - dict(among).keys()), None)


@function([Sort.MARKS, Sort.NODES], Sort.NODE, r"\mathrm{outsider}(#1, #2)")
def outsider(among: Marks, nodes: Nodes) -> Hashable:
    """A node that has a mark and is outside the set, if there is one."""
    return next(iter(dict(among).keys() - nodes), None)


@function([Sort.NODES], Sort.NODE, r"\mathrm{member}(#1)")
def some_node(nodes: Nodes) -> Hashable:
    """One of the nodes, if there is one."""
    return next(iter(nodes), None)


def _call(operator: Operator, *arguments: Expression) -> Expression:
    return operator_symbol(operator)(*arguments)


def _law(name: str, prose: str, formula: Formula, *trigger: Expression) -> Statement:
    return Statement(name, prose, formula, [trigger])


def _definition(name: str, prose: str, term: Expression, value: Expression) -> Statement:
    return _law(name, prose, term == value, term)


_soonest = _call(marks.soonest, k, S)
_marked = _call(marks.with_mark, W, y, k)
_combined = _call(marks.combined, W, U)
_decider = decider(W, U)
_all_marked = _call(marks.all_marked, U, W)
_only_marks = _call(marks.only_marks, W, U)
_is_deserted = _call(marks.is_deserted, U)
_in_added = occurs(s, _call(marks.with_instant, S, k))
_no_time = occurs(s, _call(marks.no_instants))
_no_node = belongs(x, _call(marks.no_nodes))
_no_mark = has_mark(x, _call(marks.no_marks))

_OF_TIMES = (
    _law("no-time-is-in-the-empty-set", "The empty set has no times.", z3.Not(_no_time), _no_time),
    _law(
        "adding-a-time",
        "To add a record's time to a set adds that one alone.",
        implies(is_event_time(k), _in_added == z3.Or(occurs(s, S), s == k)),
        _in_added,
    ),
    _definition(
        "removing-a-time",
        "To remove a time from a set removes that one alone.",
        occurs(s, _call(marks.without_instant, S, k)),
        z3.And(occurs(s, S), s != k),
    ),
    Statement(
        "pooling-times",
        "A union has the times of either side.",
        occurs(s, _call(marks.pooled, S, T)) == z3.Or(occurs(s, S), occurs(s, T)),
        [
            [occurs(s, _call(marks.pooled, S, T))],
            [occurs(s, S), _call(marks.pooled, S, T)],
            [occurs(s, T), _call(marks.pooled, S, T)],
        ],
    ),
    _definition(
        "times-since",
        "The times since a start are those that are no earlier.",
        occurs(s, _call(marks.since, S, k)),
        z3.And(occurs(s, S), s >= k),
    ),
    _definition(
        "times-before",
        "The times before an end are those that are earlier.",
        occurs(s, _call(marks.before, S, k)),
        z3.And(occurs(s, S), s < k),
    ),
    _law(
        "the-soonest-is-one-of-them",
        "The earliest of a time and a set is that time, or an earlier one of the set.",
        z3.Or(_soonest == k, z3.And(_soonest < k, occurs(_soonest, S))),
        _soonest,
    ),
    _law(
        "none-is-before-the-soonest",
        "No time of the set is before the earliest.",
        implies(occurs(s, S), _soonest <= s),
        *(_soonest, occurs(s, S)),
    ),
)

_OF_NODES = (
    _law("no-node-is-in-the-empty-set", "The empty set has no nodes.", z3.Not(_no_node), _no_node),
    _definition(
        "adding-a-node",
        "To add a node to a set adds that one alone.",
        belongs(x, _call(marks.with_node, U, y)),
        z3.Or(belongs(x, U), x == y),
    ),
    _definition(
        "removing-a-node",
        "To remove a node from a set removes that one alone.",
        belongs(x, _call(marks.without_node, U, y)),
        z3.And(belongs(x, U), x != y),
    ),
    _law(
        "an-empty-set-has-no-node",
        "A set that has a node is not empty.",
        implies(belongs(x, U), z3.Not(_is_deserted)),
        *(_is_deserted, belongs(x, U)),
    ),
    _law(
        "any-other-set-has-a-node",
        "A set is empty, or has a node.",
        z3.Or(_is_deserted, belongs(some_node(U), U)),
        _is_deserted,
    ),
)

_OF_MARKS = (
    _law("no-node-has-a-mark-at-first", "No marks are no node's.", z3.Not(_no_mark), _no_mark),
    _law(
        "a-missing-mark-is-zero",
        "The mark of a node that has none is zero.",
        z3.Or(has_mark(x, W), mark_of(W, x) == 0),
        mark_of(W, x),
    ),
    Statement(
        "setting-a-mark",
        "To set a node's mark changes that one alone.",
        z3.And(
            has_mark(x, _marked) == z3.Or(has_mark(x, W), x == y),
            mark_of(_marked, x) == z3.If(x == y, k, mark_of(W, x)),
        ),
        [[has_mark(x, _marked)], [mark_of(_marked, x)]],
    ),
    _law(
        "each-of-all-marked-has-a-mark",
        "If all of a set are marked, each has a mark.",
        implies(_all_marked, belongs(x, U), has_mark(x, W)),
        *(_all_marked, belongs(x, U)),
    ),
    _law(
        "otherwise-one-is-unmarked",
        "All of a set are marked, or one of them has no mark.",
        z3.Or(_all_marked, z3.And(belongs(unmarked(U, W), U), z3.Not(has_mark(unmarked(U, W), W)))),
        _all_marked,
    ),
    _law(
        "each-mark-is-within-the-set",
        "If only a set has marks, each node that has one is of the set.",
        implies(_only_marks, has_mark(x, W), belongs(x, U)),
        *(_only_marks, has_mark(x, W)),
    ),
    _law(
        "otherwise-one-mark-is-outside",
        "Only a set has marks, or some node outside it has one.",
        z3.Or(_only_marks, z3.And(has_mark(outsider(W, U), W), z3.Not(belongs(outsider(W, U), U)))),
        _only_marks,
    ),
    _law(
        "a-combined-mark-is-some-nodes",
        "The combined mark is that of the node that decides it.",
        _combined == mark_of(W, _decider),
        _combined,
    ),
    _law(
        "how-marks-combine",
        "If any node has a mark, the decider has. If that node is not idle, nor is the decider, "
        "whose mark is no later. If the decider is idle, no mark is later than its.",
        implies(
            has_mark(x, W),
            z3.And(
                has_mark(_decider, W),
                z3.Or(
                    belongs(x, U), z3.And(z3.Not(belongs(_decider, U)), _combined <= mark_of(W, x))
                ),
                implies(belongs(_decider, U), _combined >= mark_of(W, x)),
            ),
        ),
        *(_combined, has_mark(x, W)),
    ),
)

LAWS = [axiom(law) for law in (*_OF_TIMES, *_OF_NODES, *_OF_MARKS)]
