"""What a path summary is: `Summary`'s fields and methods, transcribed.

Counters are functions of their position, so nothing here bounds the depth of loops.
"""

from z3 import And, If, Not, Or

from pointstamp_proofs.kernel import Statement, axiom
from pointstamp_proofs.logic import Expression, Formula, function, implies, new_sort, variables
from pointstamp_proofs.order.graphs import (
    NODE,
    input_depth,
    is_crossing,
    is_egress,
    is_feedback,
    is_ingress,
    n,
    output_depth,
)
from pointstamp_proofs.order.times import (
    NUMBER,
    TIME,
    below,
    i,
    t,
    time_counter,
    time_depth,
    time_epoch,
)
from pointstamp_spec.graph import Crossing, Node
from pointstamp_spec.language.terms import Sort
from pointstamp_spec.summary import Summary
from pointstamp_spec.time import Time, earliest

SUMMARY = new_sort("Summary")


@function([SUMMARY], NUMBER, r"\mathrm{kept}(#1)")
def summary_kept(summary: Summary) -> int:
    """How many counters the summary keeps."""
    return summary.kept


@function([SUMMARY], NUMBER, r"\mathrm{added}(#1)")
def summary_added(summary: Summary) -> int:
    """What the summary adds to the last counter that it keeps."""
    return summary.added


@function([SUMMARY], NUMBER, r"\mathrm{appends}(#1)")
def summary_appends(summary: Summary) -> int:
    """How many counters the summary appends."""
    return len(summary.appended)


@function([SUMMARY, NUMBER], NUMBER, r"\mathrm{appended}(#1, #2)")
def summary_appended(summary: Summary, position: int) -> int:
    """One of the counters that the summary appends."""
    return summary.appended[position]


@function([SUMMARY, TIME], TIME, r"\mathrm{apply}(#1, #2)")
def summary_apply(summary: Summary, time: Time) -> Time:
    """What the summary makes of the time."""
    return summary.apply(time)


@function([SUMMARY, NODE], SUMMARY, r"\mathrm{then}(#1, #2)")
def summary_then(summary: Summary, node: Node) -> Summary:
    """The summary of a path that goes on through the node."""
    return summary.then(node.kind) if isinstance(node.kind, Crossing) else summary


@function([SUMMARY, SUMMARY], Sort.TRUTH, r"#1 \sqsubseteq #2")
def summary_at_most(one: Summary, other: Summary) -> bool:
    """The comparison by which the search for paths keeps only the least summaries."""
    return one <= other


@function([SUMMARY, SUMMARY], NUMBER, r"\mathrm{tied}(#1, #2)")
def summaries_tied(one: Summary, other: Summary) -> int:
    """How many positions the comparison of two summaries passes before it has its answer."""
    mine, theirs = (each.apply(earliest(each.kept)).counters for each in (one, other))
    ties = [mine[at] == theirs[at] and not other.kept <= at < one.kept for at in range(len(mine))]
    return [*ties, False].index(False)


@function([NODE, TIME], TIME, r"\mathrm{cross}(#1, #2)")
def time_across(node: Node, time: Time) -> Time:
    """The time at which a record leaves the node, if it arrives at the given one."""
    match node.kind:
        case Crossing.INGRESS:
            return Time(time.epoch, (*time.counters, 0))
        case Crossing.EGRESS:
            return Time(time.epoch, time.counters[:-1])
        case Crossing.FEEDBACK:
            return time.next_round()
    return time


def width(summary: Expression) -> Expression:
    """How many counters the summary's results have."""
    return summary_kept(summary) + summary_appends(summary)


def applies_to(summary: Expression, time: Expression) -> Formula:
    return summary_kept(summary) <= time_depth(time)


def has_fields(
    summary: Expression, kept: Expression, added: Expression, appends: Expression
) -> Formula:
    return And(
        summary_kept(summary) == kept,
        summary_added(summary) == added,
        summary_appends(summary) == appends,
    )


def _offset(summary: Expression, position: Expression) -> Expression:
    """A counter of the result, when every starting counter is 0."""
    kept = summary_kept(summary)
    raised = If(position == kept - 1, summary_added(summary), 0)
    return If(position < kept, raised, summary_appended(summary, position - kept))


s, r = variables("s r", SUMMARY)
_kept, _added, _appends = summary_kept(s), summary_added(s), summary_appends(s)

SUMMARY_SIZES = axiom(
    Statement(
        "summaries-count-from-zero",
        "A summary keeps no fewer than zero counters, and appends no fewer than zero.",
        And(_kept >= 0, _appends >= 0),
        [[_kept], [_appends]],
    )
)

# Summary.apply

_result = summary_apply(s, t)

APPLY_SHAPE = axiom(
    Statement(
        "apply-keeps-the-epoch",
        "A summary leaves the epoch alone. Its result has the kept and the appended counters.",
        implies(
            applies_to(s, t),
            And(time_epoch(_result) == time_epoch(t), time_depth(_result) == width(s)),
        ),
        [[_result]],
    )
)
APPLY_COUNTERS = axiom(
    Statement(
        "apply-defined",
        "A summary keeps the first counters, adds to the last of those, and appends its own.",
        implies(
            applies_to(s, t),
            below(i, width(s)),
            time_counter(_result, i) == If(i < _kept, time_counter(t, i), 0) + _offset(s, i),
        ),
        [[time_counter(_result, i)]],
    )
)
APPLY = (SUMMARY_SIZES, APPLY_SHAPE, APPLY_COUNTERS)

# Summary.then

_longer = summary_then(s, n)

THEN_FIELDS = axiom(
    Statement(
        "then-defined",
        "An ingress appends a counter. An egress drops the last counter and a feedback raises it, "
        "whether that was appended or kept; any other node changes nothing.",
        implies(
            width(s) == input_depth(n),
            And(
                implies(is_ingress(n), has_fields(_longer, _kept, _added, _appends + 1)),
                implies(
                    is_egress(n), _appends > 0, has_fields(_longer, _kept, _added, _appends - 1)
                ),
                implies(is_egress(n), _appends == 0, has_fields(_longer, _kept - 1, 0, 0)),
                implies(is_feedback(n), _appends > 0, has_fields(_longer, _kept, _added, _appends)),
                implies(is_feedback(n), _appends == 0, has_fields(_longer, _kept, _added + 1, 0)),
                implies(Not(is_crossing(n)), _longer == s),
            ),
        ),
        [[_longer]],
    )
)
THEN_APPENDED = axiom(
    Statement(
        "then-appends",
        "A newly appended counter is 0. The others stay, but a feedback adds 1 to the last.",
        implies(
            width(s) == input_depth(n),
            below(i, summary_appends(_longer)),
            summary_appended(_longer, i)
            == If(i < _appends, summary_appended(s, i), 0)
            + If(And(is_feedback(n), i == _appends - 1), 1, 0),
        ),
        [[summary_appended(_longer, i)]],
    )
)

# Summary.__le__

_tied = summaries_tied(s, r)


def _unbounded(position: Expression) -> Formula:
    """Here `s` keeps a counter, which has no bound, and `r` has a constant."""
    return And(summary_kept(r) <= position, position < summary_kept(s))


def _tie_at(position: Expression) -> Formula:
    return And(Not(_unbounded(position)), _offset(s, position) == _offset(r, position))


TIES = axiom(
    Statement(
        "comparison-passes-ties",
        "The comparison of two summaries passes a position if they give the same counter there "
        "from a time of zeros, unless only the first keeps that counter.",
        implies(width(s) == width(r), below(i, _tied), _tie_at(i)),
    )
)
AT_MOST = axiom(
    Statement(
        "at-most-defined",
        "The comparison stops at the first position that is no tie. The first summary is at most "
        "the second if there is none, or if its counter there is bounded and less.",
        implies(
            width(s) == width(r),
            And(
                _tied >= 0,
                _tied <= width(s),
                implies(_tied < width(s), Not(_tie_at(_tied))),
                summary_at_most(s, r)
                == Or(
                    _tied == width(s),
                    And(Not(_unbounded(_tied)), _offset(s, _tied) < _offset(r, _tied)),
                ),
            ),
        ),
        [[summary_at_most(s, r)]],
    )
)

# What a node does to a time, which is what summaries are to sum up

_crossed = time_across(n, t)

CROSS_SHAPE = axiom(
    Statement(
        "crossing-keeps-the-epoch",
        "A node leaves the epoch alone, and sends times at the depth of its outputs.",
        implies(
            time_depth(t) == input_depth(n),
            And(time_epoch(_crossed) == time_epoch(t), time_depth(_crossed) == output_depth(n)),
        ),
        [[_crossed]],
    )
)
CROSS_COUNTERS = axiom(
    Statement(
        "crossing-defined",
        "An ingress's new counter is 0, and a feedback adds 1 to the last. All others stay.",
        implies(
            time_depth(t) == input_depth(n),
            below(i, output_depth(n)),
            time_counter(_crossed, i)
            == If(i < time_depth(t), time_counter(t, i), 0)
            + If(And(is_feedback(n), i == time_depth(t) - 1), 1, 0),
        ),
        [[time_counter(_crossed, i)]],
    )
)
