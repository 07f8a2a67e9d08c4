"""Could-result-in, and why it is a partial order on pointstamps.

It is defined here by all the paths of the graph. `CouldResultIn` searches the plan instead, and
keeps only least summaries. That the two agree is tested on random graphs, and not proved.
"""

from z3 import And

from pointstamp_proofs.kernel import Statement, axiom, follows
from pointstamp_proofs.logic import Expression, Formula, function, implies, variables
from pointstamp_proofs.lower import operator_symbol
from pointstamp_proofs.order import path_laws, paths, times
from pointstamp_proofs.order.cycles import CYCLES_ADVANCE
from pointstamp_proofs.order.graphs import PORT, port_depth
from pointstamp_proofs.order.paths import (
    PATH,
    arrival,
    p,
    path_end,
    path_start,
    path_staying,
    paths_joined,
    q,
)
from pointstamp_proofs.order.summary_laws import counts_from_zero
from pointstamp_proofs.order.times import no_later, t, time_depth, u
from pointstamp_proofs.order.values import GraphOrder, NodePort, Path, summary_of
from pointstamp_spec.language import operators as op
from pointstamp_spec.language.terms import Sort
from pointstamp_spec.pointstamps import Pointstamp
from pointstamp_spec.time import Time

could_result_in = operator_symbol(op.could_result_in)


@function([Sort.POINTSTAMP], Sort.TIME, r"\mathrm{time}(#1)")
def time_of(pointstamp: Pointstamp) -> Time:
    """The pointstamp's time."""
    return pointstamp.time


@function([Sort.POINTSTAMP], PORT, r"\mathrm{port}(#1)", reads_plan=True)
def graph_port(order: GraphOrder, pointstamp: Pointstamp) -> NodePort:
    """The pointstamp's location, as a port of the graph that the plan was made from."""
    return order.port_at(pointstamp.location)


@function([Sort.POINTSTAMP, Sort.POINTSTAMP], PATH, r"\mathrm{way}(#1, #2)", reads_plan=True)
def path_between(order: GraphOrder, cause: Pointstamp, effect: Pointstamp) -> Path:
    """A path on which work at the first pointstamp gets to the second in time, if there is one."""
    start, end = order.port_at(cause.location), order.port_at(effect.location)
    for path in order.simple_paths(start):
        if path[-1] == end and summary_of(path).apply(cause.time) <= effect.time:
            return path
    return (start,)


def leads(path: Expression, cause: Expression, effect: Expression) -> Formula:
    """The path runs from the one pointstamp's port to the other's, and gets there in time."""
    return And(
        path_start(path) == graph_port(cause),
        path_end(path) == graph_port(effect),
        no_later(arrival(path, time_of(cause)), time_of(effect)),
    )


x, y, z = variables("x y z", Sort.POINTSTAMP)

# Definitions

WELL_FORMED = axiom(
    Statement(
        "pointstamps-are-well-formed",
        "Only well-formed pointstamps are spoken of: at a port of the plan, with one counter for "
        "each loop around it, and none negative. The epoch may be any integer.",
        And(time_depth(time_of(x)) == port_depth(graph_port(x)), counts_from_zero(time_of(x))),
        [[graph_port(x)]],
    )
)
SAME_POINTSTAMP = axiom(
    Statement(
        "pointstamp-is-port-and-time",
        "Pointstamps with the same port and the same time are equal.",
        implies(graph_port(x) == graph_port(y), time_of(x) == time_of(y), x == y),
        [[graph_port(x), graph_port(y)]],
    )
)
SOME_PATH_WILL_DO = axiom(
    Statement(
        "could-result-in-if-a-path-leads",
        "One pointstamp could result in another if some path between their ports has a summary "
        "that takes the first time to one no later than the second.",
        implies(leads(p, x, y), could_result_in(x, y)),
    )
)
ONLY_BY_A_PATH = axiom(
    Statement(
        "could-result-in-only-by-a-path",
        "It could result in the other only if there is such a path.",
        implies(could_result_in(x, y), leads(path_between(x, y), x, y)),
        [[could_result_in(x, y)]],
    )
)

# The order

REFLEXIVE = follows(
    Statement("reflexive", "A pointstamp could result in itself.", could_result_in(x, x)),
    SOME_PATH_WILL_DO.where({p: path_staying(graph_port(x)), x: x, y: x}),
    paths.STAYING,
    paths.NO_HOPS,
    path_laws.STAYS,
    WELL_FORMED,
    times.TIME_REFLEXIVE.where({t: time_of(x)}),
)

JOINED_LEADS = follows(
    Statement(
        "joined-paths-lead-in-time",
        "If one path leads in time to a pointstamp, and another goes on in time from there, the "
        "two in a row lead in time.",
        implies(leads(q, x, y), leads(p, y, z), leads(paths_joined(q, p), x, z)),
    ),
    WELL_FORMED,
    times.TIME_TRANSITIVE,
    path_laws.JOINED_ENDS,
    path_laws.ARRIVES_AT_DEPTH,
    path_laws.PATHS_COMPOSE.where({p: p, q: q, t: time_of(x)}),
    path_laws.PATHS_ARE_MONOTONE.where({p: p, t: arrival(q, time_of(x)), u: time_of(y)}),
)

_there, _onward, _back = path_between(x, y), path_between(y, z), path_between(y, x)

TRANSITIVE = follows(
    Statement(
        "transitive",
        "A pointstamp could result in all that its possible results could result in.",
        implies(could_result_in(x, y), could_result_in(y, z), could_result_in(x, z)),
        [[could_result_in(x, y), could_result_in(y, z)]],
    ),
    ONLY_BY_A_PATH,
    JOINED_LEADS.where({q: _there, p: _onward, x: x, y: y, z: z}),
    SOME_PATH_WILL_DO.where({p: paths_joined(_there, _onward), x: x, y: z}),
)
ANTISYMMETRIC = follows(
    Statement(
        "antisymmetric",
        "Two pointstamps that could each result in the other are equal.",
        implies(could_result_in(x, y), could_result_in(y, x), x == y),
        [[could_result_in(x, y), could_result_in(y, x)]],
    ),
    ONLY_BY_A_PATH,
    # The way there and back does not advance time, so it has no hops.
    JOINED_LEADS.where({q: _there, p: _back, x: x, y: y, z: x}),
    CYCLES_ADVANCE.where({p: paths_joined(_there, _back), t: time_of(x)}),
    path_laws.JOINED_ENDS,
    path_laws.STAYS,
    paths.NO_HOPS,
    times.TIME_ANTISYMMETRIC,
    WELL_FORMED,
    SAME_POINTSTAMP,
)
