"""Justification: why a worker can be safely ignorant of some changes to the counts.

The notion follows Abadi, McSherry, Murray and Rodeheffer's proof of Naiad's progress protocol,
as Brun, Decova, Lattuada and Traytel extended it to capabilities.
"""

import z3

from pointstamp_proofs import order
from pointstamp_proofs.dataflow.laws import counts
from pointstamp_proofs.dataflow.vocabulary import op, y
from pointstamp_proofs.kernel import Fact, Statement, follows
from pointstamp_proofs.logic import Expression, Formula, every, implies, some, variables
from pointstamp_proofs.lower import count, precedes
from pointstamp_spec.language.terms import Sort

ORDER = (order.REFLEXIVE, order.TRANSITIVE, order.ANTISYMMETRIC)


def justified_at(changes: Expression, held: Expression, point: Expression) -> Formula:
    """If the changes add work at the point, one who has not heard of them still sees a cause.

    That cause is a capability there beyond those added, or something strictly earlier: work that
    the changes retire, or a capability.
    """
    earlier = some(Sort.POINTSTAMP, lambda z: z3.And(precedes(z, point), _cause(changes, held, z)))
    added = count(changes, point)
    return implies(added > 0, z3.Or(added < count(held, point), earlier))


def justified(changes: Expression, held: Expression) -> Formula:
    """The changes are justified everywhere, by capabilities whose counts are not negative."""
    return every(
        Sort.POINTSTAMP, lambda w: z3.And(count(held, w) >= 0, justified_at(changes, held, w))
    )


def supported(changes: Expression, held: Expression, point: Expression) -> Formula:
    """One who has not heard of the changes still sees something that could result in the point."""
    return some(
        Sort.POINTSTAMP, lambda z: z3.And(op.could_result_in(z, point), _cause(changes, held, z))
    )


def _cause(changes: Expression, held: Expression, point: Expression) -> Formula:
    return z3.Or(count(changes, point) < 0, count(held, point) > 0)


A, B, C, D = variables("A B C D", Sort.COUNTS)
_USING = (*counts.LAWS, *ORDER, *counts.minimal_point(y, A, B, C, D))

JUSTIFICATION_ADDS = follows(
    Statement(
        "justification-adds",
        "If two sets of changes are each justified by some capabilities, their sum is justified "
        "by the sum of those capabilities.",
        implies(justified(A, C), justified(B, D), justified_at(op.plus(A, B), op.plus(C, D), y)),
    ),
    *_USING,
)

SUPPORT_ADDS = follows(
    Statement(
        "support-adds",
        "What either of two justified sets of changes supports, their sum supports.",
        implies(
            justified(A, C),
            justified(B, D),
            z3.Or(supported(A, C, y), supported(B, D, y)),
            supported(op.plus(A, B), op.plus(C, D), y),
        ),
    ),
    *_USING,
)


def of_sum(
    lemma: Fact, one: tuple[Expression, Expression], other: tuple[Expression, Expression]
) -> Fact:
    """One of the two lemmas, for two pairs of changes and capabilities, at the goal's y."""
    return lemma.where({A: one[0], C: one[1], B: other[0], D: other[1], y: y})
