"""The summary of two paths in a row does what theirs do in turn."""

from z3 import And, If

from pointstamp_proofs.kernel import Statement, follows
from pointstamp_proofs.logic import Expression, Formula, implies
from pointstamp_proofs.order import graphs, paths, summaries, summary_laws
from pointstamp_proofs.order.graphs import port_depth, port_node, port_receives
from pointstamp_proofs.order.paths import (
    arrival,
    before,
    by_hops,
    o,
    p,
    path_end,
    path_hops,
    path_start,
    path_summary,
    paths_joined,
    q,
)
from pointstamp_proofs.order.summaries import (
    r,
    s,
    summary_at_most,
    summary_kept,
    time_across,
    width,
)
from pointstamp_proofs.order.times import no_later, t, time_depth, u


def sets_out(path: Expression, time: Expression) -> Formula:
    """The time has a counter for each loop around the start of the path."""
    return time_depth(time) == port_depth(path_start(path))


SUMMARY_FITS = by_hops(
    Statement(
        "summaries-fit-their-paths",
        "A path's summary keeps no more counters than there are at its start, and gives as many as "
        "there are at its end.",
        And(
            summary_kept(path_summary(p)) <= port_depth(path_start(p)),
            width(path_summary(p)) == port_depth(path_end(p)),
        ),
        [[path_summary(p)]],
    ),
    *graphs.DEPTHS,
    summaries.SUMMARY_SIZES,
    summaries.THEN_FIELDS,
)

STAYS = follows(
    Statement(
        "an-empty-path-takes-no-time",
        "A path of no hops changes no time.",
        implies(path_hops(p) == 0, sets_out(p, t), arrival(p, t) == t),
        [[arrival(p, t)]],
    ),
    paths.NO_HOPS,
    summary_laws.IDENTITY,
)

_last_port, _so_far = path_end(before), arrival(before, t)

FOLLOWS_THE_PATH = follows(
    Statement(
        "summaries-follow-their-paths",
        "A path's summary does to a time just what the nodes on the path do, one after another.",
        implies(
            path_hops(p) > 0,
            sets_out(p, t),
            arrival(p, t)
            == If(port_receives(_last_port), time_across(port_node(_last_port), _so_far), _so_far),
        ),
    ),
    paths.LAST_HOP.fixing(p),
    graphs.PORT_DEPTH,
    SUMMARY_FITS,
    summary_laws.THEN_COMPOSES.where(
        {s: path_summary(before), graphs.n: port_node(_last_port), t: t}
    ),
)

PATHS_ARE_MONOTONE = follows(
    Statement(
        "paths-are-monotone",
        "Work that sets out on a path no later arrives no later.",
        implies(
            sets_out(p, t), sets_out(p, u), no_later(t, u), no_later(arrival(p, t), arrival(p, u))
        ),
    ),
    SUMMARY_FITS,
    summary_laws.MONOTONE,
)

ARRIVES_AT_DEPTH = follows(
    Statement(
        "arrivals-fit-their-ports",
        "A time arrives with a counter for each loop around the end of the path.",
        implies(sets_out(p, t), time_depth(arrival(p, t)) == port_depth(path_end(p))),
        [[arrival(p, t)]],
    ),
    SUMMARY_FITS,
    summaries.APPLY_SHAPE,
)

_joined = paths_joined(q, p)
_unfold_the_join = (paths.JOINING.fixing(p, q), paths.EXTENDING, paths.LAST_HOP.where({p: _joined}))

JOINED_ENDS = by_hops(
    Statement(
        "paths-join",
        "Two paths in a row make a path from the start of the first to the end of the second.",
        implies(
            path_end(q) == path_start(p),
            And(
                path_start(_joined) == path_start(q),
                path_end(_joined) == path_end(p),
                path_hops(_joined) == path_hops(q) + path_hops(p),
            ),
        ),
        [[_joined]],
    ),
    *_unfold_the_join,
    fixing=(q,),
)

PATHS_COMPOSE = by_hops(
    Statement(
        "joined-summaries-compose",
        "The summary of two paths in a row does to a time what theirs do, one after the other.",
        implies(
            path_end(q) == path_start(p),
            sets_out(q, t),
            arrival(_joined, t) == arrival(p, arrival(q, t)),
        ),
    ),
    *_unfold_the_join,
    JOINED_ENDS,
    ARRIVES_AT_DEPTH,
    STAYS,
    FOLLOWS_THE_PATH.where({p: _joined, t: t}),
    FOLLOWS_THE_PATH.where({p: p, t: arrival(q, t)}),
    fixing=(q, t),
)

LEAST_SUMMARIES_SUFFICE = follows(
    Statement(
        "least-summaries-suffice",
        "Of two paths between the same ports, the one with the lesser summary arrives no later, "
        "however they go on. So a search may forget the other.",
        implies(
            path_start(q) == path_start(o),
            path_end(q) == path_start(p),
            path_end(o) == path_start(p),
            summary_at_most(path_summary(q), path_summary(o)),
            sets_out(q, t),
            summary_laws.counts_from_zero(t),
            no_later(arrival(paths_joined(q, p), t), arrival(paths_joined(o, p), t)),
        ),
    ),
    SUMMARY_FITS,
    ARRIVES_AT_DEPTH,
    summary_laws.AT_MOST_IS_SOUND.where({s: path_summary(q), r: path_summary(o), t: t}),
    PATHS_ARE_MONOTONE.where({p: p, t: arrival(q, t), u: arrival(o, t)}),
    PATHS_COMPOSE.fixing(p, q, t),
    PATHS_COMPOSE.where({p: p, q: o, t: t}),
)
