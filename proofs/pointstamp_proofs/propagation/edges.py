"""How single edges, and the times at one port, relate to could-result-in.

The axioms tie a plan's edges to the paths of `pointstamp_proofs.order`.
"""

import z3

from pointstamp_proofs import order
from pointstamp_proofs.kernel import Statement, axiom, follows
from pointstamp_proofs.logic import implies, some
from pointstamp_proofs.lower import precedes
from pointstamp_proofs.order import cycles, path_laws, paths, pointstamps
from pointstamp_proofs.order.graphs import port_receives
from pointstamp_proofs.order.paths import PATH, p, path_hops, path_staying
from pointstamp_proofs.order.pointstamps import graph_port, leads, time_of
from pointstamp_proofs.order.times import no_later, t
from pointstamp_proofs.propagation.vocabulary import (
    POINT,
    could_result_in,
    fewest_hops,
    hops_to,
    is_at_input,
    no_later_at_port,
    x,
    y,
    z,
)

# Axioms

INPUT_DEFINED = axiom(
    Statement(
        "at-an-input-defined",
        "A pointstamp is at an input if its port receives.",
        is_at_input(x) == port_receives(graph_port(x)),
        [[is_at_input(x)]],
    )
)

PORT_ORDER_DEFINED = axiom(
    Statement(
        "port-order-defined",
        "Pointstamps at the same port are ordered by their times.",
        no_later_at_port(x, y)
        == z3.And(graph_port(x) == graph_port(y), no_later(time_of(x), time_of(y))),
        [[no_later_at_port(x, y)]],
    )
)

HOP_IS_A_PATH = axiom(
    Statement(
        "an-edge-is-a-path",
        "An edge of the plan stands for a path of the graph. That path is not empty, and it ends "
        "at an input port.",
        implies(
            hops_to(x, y),
            z3.And(
                is_at_input(y),
                some(PATH, lambda path: z3.And(path_hops(path) > 0, leads(path, x, y))),
            ),
        ),
    )
)

HOP_IS_MONOTONE = axiom(
    Statement(
        "an-edge-is-monotone",
        "Work that sets out along an edge no later arrives no later.",
        implies(
            no_later_at_port(z, x),
            hops_to(x, y),
            some(POINT, lambda w: z3.And(hops_to(z, w), no_later_at_port(w, y))),
        ),
        [[no_later_at_port(z, x), hops_to(x, y)]],
    )
)

FIRST_HOP = axiom(
    Statement(
        "a-path-is-made-of-edges",
        "The shortest path by which work could reach an input port in time is empty, or it has a "
        "first edge, and the rest is shorter.",
        implies(
            could_result_in(x, y),
            is_at_input(y),
            z3.And(
                fewest_hops(x, y) >= 0,
                z3.Or(
                    no_later_at_port(x, y),
                    some(
                        POINT,
                        lambda w: z3.And(
                            hops_to(x, w),
                            could_result_in(w, y),
                            fewest_hops(w, y) < fewest_hops(x, y),
                        ),
                    ),
                ),
            ),
        ),
    )
)

# Consequences

AT_A_PORT = (
    follows(
        Statement(
            "port-order-is-reflexive", "A time is at or before itself.", no_later_at_port(x, x)
        ),
        PORT_ORDER_DEFINED,
        order.TIME_REFLEXIVE,
    ),
    follows(
        Statement(
            "port-order-is-transitive",
            "The order of times at a port is transitive.",
            implies(no_later_at_port(x, y), no_later_at_port(y, z), no_later_at_port(x, z)),
            [[no_later_at_port(x, y), no_later_at_port(y, z)]],
        ),
        PORT_ORDER_DEFINED,
        order.TIME_TRANSITIVE,
    ),
    follows(
        Statement(
            "port-order-is-antisymmetric",
            "The order of times at a port is antisymmetric.",
            implies(no_later_at_port(x, y), no_later_at_port(y, x), x == y),
            [[no_later_at_port(x, y), no_later_at_port(y, x)]],
        ),
        PORT_ORDER_DEFINED,
        order.TIME_ANTISYMMETRIC,
        pointstamps.SAME_POINTSTAMP,
    ),
    follows(
        Statement(
            "waiting-is-a-path",
            "Work could result in work at the same port at the same time or later. Both are at "
            "an input, or neither is.",
            implies(
                no_later_at_port(x, y),
                z3.And(could_result_in(x, y), is_at_input(x) == is_at_input(y)),
            ),
            [[no_later_at_port(x, y)]],
        ),
        INPUT_DEFINED,
        PORT_ORDER_DEFINED,
        pointstamps.SOME_PATH_WILL_DO.where({p: path_staying(graph_port(x)), x: x, y: y}),
        pointstamps.WELL_FORMED,
        paths.STAYING,
        paths.NO_HOPS,
        path_laws.STAYS,
    ),
)

HOP_ADVANCES = follows(
    Statement(
        "an-edge-advances",
        "Work strictly precedes its arrival at the end of an edge, even if the edge leads back to "
        "the same port.",
        implies(hops_to(x, y), z3.And(precedes(x, y), is_at_input(y))),
        [[hops_to(x, y)]],
    ),
    HOP_IS_A_PATH.fixing(x, y),
    pointstamps.SOME_PATH_WILL_DO.fixing(x, y),
    pointstamps.WELL_FORMED,
    cycles.CYCLES_ADVANCE.where({t: time_of(x)}),
    order.TIME_ANTISYMMETRIC,
)
