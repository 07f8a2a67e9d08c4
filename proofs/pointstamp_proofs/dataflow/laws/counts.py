"""Counts are integer functions of pointstamps, and are zero at all but finitely many."""

from functools import reduce

import z3

from pointstamp_proofs.dataflow.laws.law import equation, law
from pointstamp_proofs.dataflow.vocabulary import i, j, op, x, y
from pointstamp_proofs.kernel import Fact
from pointstamp_proofs.logic import Expression, every, function, implies, some, variables
from pointstamp_proofs.lower import count, precedes
from pointstamp_spec.bag import Bag
from pointstamp_spec.could_result_in import CouldResultIn
from pointstamp_spec.language.operators import Counts
from pointstamp_spec.language.terms import Sort
from pointstamp_spec.pointstamps import Pointstamp

COUNTS, POINTSTAMP = Sort.COUNTS, Sort.POINTSTAMP


@function([Sort.NUMBER, COUNTS], COUNTS, r"(#1 \times #2)")
def multiple(factor: int, counts: Counts) -> Counts:
    """So many times the counts."""
    return counts * factor


@function([COUNTS, COUNTS], COUNTS, r"\mathrm{either}(#1, #2)")
def either(one: Counts, other: Counts) -> Counts:
    """Counts that are not zero wherever one of the two is not: the sum of their magnitudes."""
    return Bag((pointstamp, abs(number)) for pointstamp, number in (*one.items(), *other.items()))


@function([COUNTS, POINTSTAMP], POINTSTAMP, r"\mathrm{least}(#1, #2)", reads_plan=True)
def least_counted(order: CouldResultIn, counts: Counts, limit: Pointstamp) -> Pointstamp:
    """A minimal pointstamp among those that could result in the limit and whose count is not 0."""
    below = [pointstamp for pointstamp, _ in counts.items() if order(pointstamp, limit)]
    return next((one for one in below if sum(order(each, one) for each in below) == 1), limit)


def _magnitude(number: Expression) -> Expression:
    return z3.If(number < 0, -number, number)


A, B = variables("A B", COUNTS)

LAWS = (
    equation("count-of-zero", "Zero counts nothing.", count(op.zero(), x), 0),
    equation(
        "count-of-plus",
        "Counts add pointwise.",
        count(op.plus(A, B), x),
        count(A, x) + count(B, x),
    ),
    equation(
        "count-of-minus",
        "Counts subtract pointwise.",
        count(op.minus(A, B), x),
        count(A, x) - count(B, x),
    ),
    equation("no-multiple", "Zero times any counts is zero.", count(multiple(0, A), x), 0),
    law(
        "next-multiple",
        "One more time adds the counts once more.",
        implies(j == i + 1, count(multiple(j, A), x) == count(multiple(i, A), x) + count(A, x)),
        [count(multiple(j, A), x), multiple(i, A)],
    ),
    equation(
        "within-pointwise",
        "Counts compare pointwise.",
        op.within(A, B),
        every(POINTSTAMP, lambda z: count(A, z) <= count(B, z)),
    ),
    equation(
        "nonzero-somewhere",
        "Counts are not zero if one of them is not.",
        op.nonzero(A),
        some(POINTSTAMP, lambda z: count(A, z) != 0),
    ),
    equation(
        "count-of-either",
        "Magnitudes add pointwise.",
        count(either(A, B), x),
        _magnitude(count(A, x)) + _magnitude(count(B, x)),
    ),
)

_least = least_counted(A, y)
FINITE_SUPPORT = law(
    "finite-support",
    "Counts are zero at all but finitely many pointstamps. So if one at or below a limit is not "
    "zero, there is a minimal such pointstamp.",
    implies(
        count(A, x) != 0,
        op.could_result_in(x, y),
        z3.And(count(A, _least) != 0, op.could_result_in(_least, y), z3.Not(precedes(x, _least))),
    ),
)


def minimal_point(limit: Expression, *counts: Expression) -> list[Fact]:
    """Below the limit, there is a minimal pointstamp at which one of the counts is not zero."""
    instance = FINITE_SUPPORT.where({A: reduce(either, counts), y: limit})
    return [instance, instance.where({x: limit})]
