"""What is assumed of the graph: how single edges, and times at one port, relate to the order."""

import z3

from pointstamp_proofs.kernel import Statement, axiom
from pointstamp_proofs.logic import implies, some
from pointstamp_proofs.lower import precedes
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

TRANSITIVE = axiom(
    Statement(
        "causes-chain",
        "Could-result-in is transitive.",
        implies(could_result_in(x, y), could_result_in(y, z), could_result_in(x, z)),
        [[could_result_in(x, y), could_result_in(y, z)]],
    )
)

AT_A_PORT = (
    axiom(
        Statement(
            "port-order-is-reflexive", "A time is at or before itself.", no_later_at_port(x, x)
        )
    ),
    axiom(
        Statement(
            "port-order-is-transitive",
            "The order of times at a port is transitive.",
            implies(no_later_at_port(x, y), no_later_at_port(y, z), no_later_at_port(x, z)),
            [[no_later_at_port(x, y), no_later_at_port(y, z)]],
        )
    ),
    axiom(
        Statement(
            "port-order-is-antisymmetric",
            "The order of times at a port is antisymmetric.",
            implies(no_later_at_port(x, y), no_later_at_port(y, x), x == y),
            [[no_later_at_port(x, y), no_later_at_port(y, x)]],
        )
    ),
    axiom(
        Statement(
            "waiting-is-a-path",
            "Work could result in work at the same port at the same time or later. Both are at "
            "an input, or neither is.",
            implies(
                no_later_at_port(x, y),
                z3.And(could_result_in(x, y), is_at_input(x) == is_at_input(y)),
            ),
            [[no_later_at_port(x, y)]],
        )
    ),
)

HOP_ADVANCES = axiom(
    Statement(
        "a-hop-is-a-path",
        "An edge is a path to an input port. It never ends at the pointstamp where it began, "
        "because every cycle advances time.",
        implies(hops_to(x, y), z3.And(precedes(x, y), is_at_input(y))),
        [[hops_to(x, y)]],
    )
)

HOP_IS_MONOTONE = axiom(
    Statement(
        "a-hop-is-monotone",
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
        "a-path-is-made-of-hops",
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
