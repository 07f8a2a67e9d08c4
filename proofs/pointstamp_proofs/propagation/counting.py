"""What is assumed of counts: the operators' definitions, and two laws of finite sums."""

import z3

from pointstamp_proofs.kernel import Fact, Statement, axiom
from pointstamp_proofs.logic import Expression, every, implies, some
from pointstamp_proofs.lower import count, precedes
from pointstamp_proofs.propagation.vocabulary import (
    POINT,
    A,
    B,
    C,
    causes_among,
    downstream,
    hops_to,
    is_at_input,
    least,
    minus,
    no_later_at_port,
    nonzero,
    on_input_ports,
    on_output_ports,
    plus,
    present,
    y,
    zero,
)


def _defines(name: str, prose: str, counts: Expression, value: Expression) -> Fact:
    """An operator's definition, as its count at y."""
    return axiom(Statement(name, prose, count(counts, y) == value, [[count(counts, y)]]))


POINTWISE = (
    _defines("zero-at-a-point", "Every count of zero is 0.", zero(), 0),
    _defines("sum-at-a-point", "Counts add pointwise.", plus(A, B), count(A, y) + count(B, y)),
    _defines(
        "difference-at-a-point",
        "Counts subtract pointwise.",
        minus(A, B),
        count(A, y) - count(B, y),
    ),
    _defines(
        "present-at-a-point",
        "A pointstamp is present once if its count is positive.",
        present(A),
        z3.If(count(A, y) > 0, 1, 0),
    ),
    _defines(
        "input-part-at-a-point",
        "The input part keeps the counts at input ports.",
        on_input_ports(A),
        z3.If(is_at_input(y), count(A, y), 0),
    ),
    _defines(
        "output-part-at-a-point",
        "The output part keeps all other counts.",
        on_output_ports(A),
        z3.If(is_at_input(y), 0, count(A, y)),
    ),
)

LEAST = _defines(
    "least-at-a-point",
    "A pointstamp is least if its count is positive, and none earlier at its port is.",
    least(A),
    z3.If(
        z3.And(
            count(A, y) > 0,
            every(POINT, lambda u: implies(count(A, u) > 0, no_later_at_port(u, y), u == y)),
        ),
        1,
        0,
    ),
)

EMPTY = axiom(
    Statement(
        "empty-counts-are-zero",
        "Unless some count is not zero, every count is.",
        implies(z3.Not(nonzero(A)), count(A, y) == 0),
        [[nonzero(A), count(A, y)]],
    )
)

LINEAR = axiom(
    Statement(
        "carrying-is-linear",
        "What arrives downstream is a sum of counts, so a difference arrives as a difference.",
        implies(
            every(POINT, lambda u: count(C, u) == count(A, u) - count(B, u)),
            count(downstream(C), y) == count(downstream(A), y) - count(downstream(B), y),
        ),
        [[count(downstream(A), y), count(downstream(B), y), count(downstream(C), y)]],
    )
)

NOTHING_CANCELS = axiom(
    Statement(
        "carrying-cancels-nothing",
        "A sum of counts that are not negative is not negative. It is positive exactly if one of "
        "them is.",
        implies(
            every(POINT, lambda u: count(A, u) >= 0),
            z3.And(
                count(downstream(A), y) >= 0,
                (count(downstream(A), y) > 0)
                == some(POINT, lambda u: z3.And(count(A, u) > 0, hops_to(u, y))),
            ),
        ),
        [[count(downstream(A), y)]],
    )
)

FINITE = axiom(
    Statement(
        "causes-are-finitely-many",
        "Finitely many counts are positive. So they hold a natural number of any pointstamp's "
        "causes, and fewer of the causes of one of those.",
        z3.And(
            causes_among(A, y) >= 0,
            every(
                POINT,
                lambda u: implies(
                    count(A, u) > 0, precedes(u, y), causes_among(A, u) < causes_among(A, y)
                ),
            ),
        ),
        [[causes_among(A, y)]],
    )
)
