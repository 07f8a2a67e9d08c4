"""Summaries are monotone, they follow a time through a node, and their comparison is sound."""

from pointstamp_proofs.kernel import Statement, follows
from pointstamp_proofs.logic import Expression, Formula, every, implies
from pointstamp_proofs.order import summaries, times
from pointstamp_proofs.order.graphs import NODE_KINDS, input_depth, n
from pointstamp_proofs.order.summaries import (
    applies_to,
    has_fields,
    r,
    s,
    summary_apply,
    summary_at_most,
    summary_then,
    time_across,
    width,
)
from pointstamp_proofs.order.times import (
    NUMBER,
    below,
    i,
    no_later,
    shared_counters,
    t,
    time_counter,
    time_depth,
    u,
)


def counts_from_zero(time: Expression) -> Formula:
    """No counter of the time is negative."""
    return every(NUMBER, lambda j: implies(below(j, time_depth(time)), time_counter(time, j) >= 0))


MONOTONE = follows(
    Statement(
        "apply-is-monotone",
        "A summary takes two times of one depth that are in order to times that are in order.",
        implies(
            applies_to(s, t),
            time_depth(t) == time_depth(u),
            no_later(t, u),
            no_later(summary_apply(s, t), summary_apply(s, u)),
        ),
        [[no_later(t, u), summary_apply(s, t), summary_apply(s, u)]],
    ),
    *times.COMPARISON,
    *summaries.APPLY,
    # Compare the results where the arguments first differ, too.
    summaries.APPLY_COUNTERS.where({s: s, t: t, i: shared_counters(t, u)}),
    summaries.APPLY_COUNTERS.where({s: s, t: u, i: shared_counters(t, u)}),
)

IDENTITY = follows(
    Statement(
        "keeping-all-changes-nothing",
        "The summary that keeps every counter, and adds and appends nothing, changes no time.",
        implies(has_fields(s, time_depth(t), 0, 0), summary_apply(s, t) == t),
        [[summary_apply(s, t)]],
    ),
    times.SAME_TIME.where({t: summary_apply(s, t), u: t}),
    times.SHARED_END,
    *summaries.APPLY,
)

_at_once = summary_apply(summary_then(s, n), t)
_in_turn = time_across(n, summary_apply(s, t))

THEN_COMPOSES = follows(
    Statement(
        "then-composes",
        "To extend a summary by a node and apply it is to apply it and then cross the node.",
        implies(applies_to(s, t), width(s) == input_depth(n), _at_once == _in_turn),
        [[_at_once]],
    ),
    times.SAME_TIME.where({t: _at_once, u: _in_turn}),
    times.SHARED_END,
    NODE_KINDS,
    *summaries.APPLY,
    summaries.THEN_FIELDS,
    summaries.THEN_APPENDED,
    summaries.CROSS_SHAPE,
    summaries.CROSS_COUNTERS,
)

_mine, _theirs = summary_apply(s, t), summary_apply(r, t)
_tied = summaries.summaries_tied(s, r)

AT_MOST_IS_SOUND = follows(
    Statement(
        "lesser-summaries-arrive-no-later",
        "If one summary is at most another, its result is no later, from any time that has no "
        "negative counter.",
        implies(
            applies_to(s, t),
            applies_to(r, t),
            width(s) == width(r),
            counts_from_zero(t),
            summary_at_most(s, r),
            no_later(_mine, _theirs),
        ),
    ),
    *times.COMPARISON,
    *summaries.APPLY,
    summaries.AT_MOST,
    # The results first differ at a tie, or else where the comparison stopped.
    summaries.TIES.where({s: s, r: r, i: shared_counters(_mine, _theirs)}),
    times.SHARED_AGREE.where({t: _mine, u: _theirs, i: _tied}),
)
