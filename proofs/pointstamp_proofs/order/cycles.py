"""Every cycle advances time.

Watch a path from the innermost scope that it never leaves. Its summary keeps just the counters of
that scope. Seen from there, each hop goes forward in the scope's topological order, or stays within
an inner loop, or passes the scope's own feedback. A cycle cannot only go forward, so it passes that
feedback, which raises the last counter that it keeps.
"""

from z3 import And, If, Or

from pointstamp_proofs.kernel import Statement, follows
from pointstamp_proofs.logic import Expression, implies
from pointstamp_proofs.order import graphs, summaries, times
from pointstamp_proofs.order.graphs import (
    a,
    b,
    is_feedback,
    part_of,
    part_rank,
    port_depth,
    port_node,
    port_receives,
)
from pointstamp_proofs.order.path_laws import SUMMARY_FITS, sets_out
from pointstamp_proofs.order.paths import (
    arrival,
    before,
    by_hops,
    p,
    path_end,
    path_hops,
    path_start,
    path_summary,
)
from pointstamp_proofs.order.summaries import s, summary_added, summary_kept
from pointstamp_proofs.order.times import below, i, no_later, t


def _height(port: Expression, level: Expression) -> Expression:
    """How far forward a port is, in the scope of `level` loops around it.

    Each node or inner loop has three heights: its inputs, its inside and its outputs. The output of
    the scope's own feedback is where a round begins, below them all.
    """
    base = 3 * part_rank(part_of(port, level))
    output = If(is_feedback(port_node(port)), -1, base + 2)
    return If(port_depth(port) > level, base + 1, If(port_receives(port), base, output))


_kept, _added = summary_kept(path_summary(p)), summary_added(path_summary(p))
_follow_the_summary = (*graphs.DEPTHS, summaries.SUMMARY_SIZES, summaries.THEN_FIELDS, SUMMARY_FITS)

STAYS_INSIDE = by_hops(
    Statement(
        "kept-loops-are-never-left",
        "A path ends in the same loop as it starts in, for each counter that its summary keeps.",
        implies(below(i, _kept), part_of(path_start(p), i) == part_of(path_end(p), i)),
    ),
    *_follow_the_summary,
    graphs.LINK_SCOPE,
    fixing=(i,),
)

ADDS_ROUNDS = by_hops(
    Statement(
        "paths-add-rounds",
        "A path never lowers the last counter that it keeps, and adds nothing if it keeps none.",
        And(_added >= 0, implies(_kept == 0, _added == 0)),
        [[path_summary(p)]],
    ),
    *_follow_the_summary,
)

FORWARD_OR_ROUND = by_hops(
    Statement(
        "paths-go-forward-or-round",
        "A path of one hop or more raises the last counter that it keeps, or else ends further "
        "forward in that counter's scope than it starts.",
        implies(
            path_hops(p) > 0,
            Or(_added > 0, _height(path_start(p), _kept) < _height(path_end(p), _kept)),
        ),
    ),
    *_follow_the_summary,
    ADDS_ROUNDS,
    graphs.RANKS,
    graphs.LINKS_GO_FORWARD,
    graphs.LINK_SCOPE.where({a: path_end(before), b: path_end(p), i: _kept}),
    # If the last hop leaves a loop for the first time, the path was inside it all along.
    STAYS_INSIDE.where({p: before, i: _kept}),
)

CYCLES_ADVANCE = follows(
    Statement(
        "a-cycle-arrives-later",
        "A path of one hop or more that ends where it starts takes each time to a strictly later "
        "one.",
        implies(
            path_hops(p) > 0,
            path_end(p) == path_start(p),
            sets_out(p, t),
            And(no_later(t, arrival(p, t)), t != arrival(p, t)),
        ),
    ),
    FORWARD_OR_ROUND.fixing(p),
    ADDS_ROUNDS,
    SUMMARY_FITS,
    *times.COMPARISON,
    *summaries.APPLY,
    summaries.APPLY_COUNTERS.where({s: path_summary(p), t: t, i: _kept - 1}),
)
