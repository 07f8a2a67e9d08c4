"""One edge, and then any route: a watermark downstream is no later than all that is upstream.

A record that is sent in some epoch is no earlier than any report of an epoch before. A node goes by
the reports of an epoch only once it has the records of that epoch, so all that it has yet to take
are of later ones.
"""

from collections.abc import Hashable
from typing import NamedTuple

import z3

from pointstamp_proofs.kernel import (
    Fact,
    Goal,
    Statement,
    System,
    by_induction,
    follows,
    invariants,
    later,
    on_each_step,
)
from pointstamp_proofs.logic import Formula, every, function, implies, new_sort, variables
from pointstamp_proofs.watermarks.laws import LAWS
from pointstamp_proofs.watermarks.local import Local
from pointstamp_proofs.watermarks.vocabulary import (
    a,
    belongs,
    cause,
    dormant,
    e,
    epoch,
    f,
    feeds,
    has_mark,
    heard,
    is_active,
    is_awaited,
    is_event_time,
    is_pending,
    k,
    late,
    low,
    mark_of,
    merging,
    occurs,
    own,
    q,
    quiet,
    reported,
    reports,
    rested,
    s,
    transit,
    v,
    x,
    y,
    z,
)
from pointstamp_spec.language.terms import Sort

_ROUTE = new_sort("Route")
(R,) = variables("R", _ROUTE)


@function([_ROUTE, Sort.NUMBER], Sort.NODE, r"\mathrm{stop}(#1, #2)")
def stop(route: tuple[Hashable, ...], number: int) -> Hashable:
    """A node of a sequence, counting from 0. No axiom restricts the sequence."""
    return route[number % len(route)]


LEADS_UPSTREAM: Formula = z3.And(
    k >= 0,
    every(Sort.NUMBER, lambda j: implies(j >= 0, j < k, is_awaited(stop(R, j + 1), stop(R, j)))),
)
"""Each of the route's first `k` stops awaits the next."""

_first, _last = stop(R, 0), stop(R, k)

RESTED = Statement(
    "an-idle-report-is-remembered",
    "A node whose report says idle has rested.",
    implies(dormant(x, e), rested(x)),
)
REPORTS = Statement(
    "reports-rise",
    "A node's reports rise from epoch to epoch, up to its output watermark.",
    implies(
        e >= 0,
        e <= f,
        f < epoch(x),
        z3.And(reports(x, e) <= reports(x, f), reports(x, f) <= reported(x)),
    ),
)
SENT = Statement(
    "a-record-follows-earlier-reports",
    "A record on its way is no earlier than its sender's reports for earlier epochs.",
    implies(
        occurs(s, transit(x, y, f)),
        z3.And(f <= epoch(x), implies(e >= 0, e < f, reports(x, e) <= s)),
    ),
)
TAKEN = Statement(
    "no-record-is-left-behind",
    "A node is at no later epoch than one upstream. Records are on their way to it only for its "
    "own epoch, if it has not heard that report, and for later ones.",
    implies(
        feeds(x, y),
        z3.And(
            epoch(y) <= epoch(x),
            implies(
                occurs(s, transit(x, y, f)),
                z3.Or(f > epoch(y), z3.And(f == epoch(y), z3.Not(has_mark(x, heard(y))))),
            ),
        ),
    ),
)
BEHIND = Statement(
    "no-watermark-passes-an-edge",
    "A node's input watermark is no later than the output watermark of a node upstream, a report "
    "that it has yet to use, or a record on its way from there. That is so unless the node is a "
    "merge, and the other has been idle.",
    implies(
        is_awaited(x, y),
        z3.And(
            low(y) <= reported(x),
            implies(e >= epoch(y), e < epoch(x), low(y) <= reports(x, e)),
            implies(occurs(s, transit(x, y, f)), low(y) <= s),
        ),
    ),
)

SKIPS_ONLY_THE_IDLE = Statement(
    "only-a-merge-skips-and-only-the-idle",
    "When a node's input watermark rises, it has the report of each node upstream. It passes one "
    "only if it is a merge, and that very report says idle. So a stream that returns is awaited "
    "again.",
    implies(
        later(low(y)) > low(y),
        feeds(x, y),
        z3.And(
            epoch(y) < epoch(x),
            z3.Or(later(low(y)) <= reports(x, epoch(y)), z3.And(merging(y), dormant(x, epoch(y)))),
        ),
    ),
)
NONE_TURNS_LATE = Statement(
    "no-record-turns-late-on-its-way",
    "A node sets aside no record from a node that it awaits.",
    implies(is_awaited(a, v), later(occurs(s, late(v))) == occurs(s, late(v))),
)
IDLE_FROM_THE_SOURCE = Statement(
    "idleness-comes-from-the-partitions",
    "A node reports idle only if each node upstream has for that epoch, and none of its own "
    "partitions is active.",
    implies(z, z3.And(implies(feeds(x, v), belongs(x, quiet(v))), z3.Not(is_active(q, v)))),
)
IDLE_WITHOUT_WORK = Statement(
    "an-idle-node-has-no-work",
    "A node reports idle only if it has no waiting record, timer or hold. So the report that a "
    "merge passes has no pending work behind it.",
    implies(z, is_event_time(s), z3.Not(is_pending(s, v))),
)

ROUTES = Statement(
    "watermarks-rise-upstream",
    "Along a route on which each node awaits the next, the first one's input watermark is no "
    "later than the last one's, nor than that one's output watermark if the route has an edge.",
    implies(
        LEADS_UPSTREAM,
        z3.And(low(_first) <= low(_last), implies(k > 0, low(_first) <= reported(_last))),
    ),
)


def none_upstream_is_before(time: Formula) -> Formula:
    """Of the last node of a route: its work, what is on its way to it, and its partitions."""
    return z3.And(
        implies(k > 0, z3.And(time <= cause(_last), implies(is_pending(s, _last), time <= s))),
        implies(is_awaited(x, _last), occurs(s, transit(x, _last, f)), time <= s),
        implies(is_active(q, _last), time <= mark_of(own(_last), q)),
    )


UPSTREAM = Statement(
    "no-watermark-passes-work-upstream",
    "Along a route on which each node awaits the next, the first one's input watermark is no "
    "later than the last one's work, the records on their way to it, or its active partitions.",
    implies(LEADS_UPSTREAM, none_upstream_is_before(low(_first))),
)


class Edge(NamedTuple):
    """The invariants of an edge."""

    rested: Fact
    reports: Fact
    sent: Fact
    taken: Fact
    behind: Fact


def invariants_of_an_edge(system: System, node: Local) -> Edge:
    return Edge(
        *invariants(
            system,
            Goal(RESTED),
            Goal(REPORTS, [node.work, *LAWS]),
            Goal(SENT, [REPORTS, node.work, *LAWS]),
            Goal(TAKEN, [node.heard, *LAWS]),
            Goal(BEHIND, [RESTED, REPORTS, SENT, TAKEN, *node, *LAWS], fixing=[x, y]),
        )
    )


def never_pass(system: System, node: Local, edge: Edge) -> list[Fact]:
    return [
        node.inputs,
        node.heard,
        edge.taken,
        edge.behind,
        on_each_step(system, Goal(SKIPS_ONLY_THE_IDLE, [*node, *LAWS])),
        on_each_step(system, Goal(NONE_TURNS_LATE, [edge.behind, *LAWS]), ["gather"]),
        on_each_step(system, Goal(IDLE_FROM_THE_SOURCE, LAWS), ["report"]),
        on_each_step(system, Goal(IDLE_WITHOUT_WORK, LAWS), ["report"]),
    ]


def along_routes(node: Local, edge: Edge) -> Fact:
    rising = by_induction(ROUTES, k, node.work, edge.behind, fixing=[R])
    return follows(UPSTREAM, rising.fixing(R, k), node.work, node.partitions, edge.behind)
