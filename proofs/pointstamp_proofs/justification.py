"""Justification: why a worker can be safely ignorant of some changes to the counts.

The notion follows Abadi, McSherry, Murray and Rodeheffer's proof of Naiad's progress protocol,
as Brun, Decova, Lattuada and Traytel extended it to capabilities.
"""

import z3

from pointstamp_proofs.kernel import Obligation, Theorem
from pointstamp_proofs.logic import (
    Formula,
    Point,
    could_result_in,
    every_point,
    new_point,
    precedes,
    some_point,
)
from pointstamp_proofs.trusted import Trusted
from pointstamp_proofs.values import Counts, unknown
from pointstamp_spec.language.terms import Sort


def justified_at(changes: Counts, held: Counts, x: Point) -> Formula:
    """If the changes add work at `x`, one who has not heard of them still sees a cause of it.

    That cause is a capability at `x` beyond those added, or something strictly earlier: work
    that the changes retire, or a capability.
    """
    earlier_cause = some_point(
        lambda cause: z3.And(precedes(cause, x), z3.Or(changes.at(cause) < 0, held.at(cause) > 0))
    )
    return z3.Implies(changes.at(x) > 0, z3.Or(changes.at(x) < held.at(x), earlier_cause))


def justified(changes: Counts, held: Counts) -> Formula:
    return every_point(lambda x: justified_at(changes, held, x))


def never_negative(counts: Counts) -> Formula:
    return every_point(lambda x: counts.at(x) >= 0)


def finite_support(limit: Point, *all_counts: Counts) -> Formula:
    """If one of the counts is not zero at or below `limit`, there is a minimal such pointstamp.

    This is the only form in which the proofs use `Trusted.FINITE_SUPPORT`.
    """

    def occupied(x: Point) -> Formula:
        return z3.And(could_result_in(x, limit), z3.Or([c.at(x) != 0 for c in all_counts]))

    least = new_point("least")
    nothing_below = every_point(lambda x: z3.Implies(precedes(x, least), z3.Not(occupied(x))))
    return z3.Implies(some_point(occupied), z3.And(occupied(least), nothing_below))


def sum_is_justified(
    changes: Counts, held: Counts, more_changes: Counts, more_held: Counts, x: Point
) -> Formula:
    """The claim of `JUSTIFICATION_ADDS`, for these counts and this pointstamp."""
    return z3.Implies(
        z3.And(
            never_negative(held),
            never_negative(more_held),
            justified(changes, held),
            justified(more_changes, more_held),
        ),
        justified_at(changes + more_changes, held + more_held, x),
    )


def _justification_adds() -> Theorem:
    names = ("changes", "held", "more_changes", "more_held")
    changes, held, more_changes, more_held = (unknown(f"any.{n}", Sort.COUNTS) for n in names)
    x = new_point("x")
    premises, conclusion = sum_is_justified(changes, held, more_changes, more_held, x).children()
    least = finite_support(x, changes, held, more_changes, more_held)
    return Theorem(
        "justification-adds",
        "If two sets of changes are each justified by some capabilities, their sum is justified "
        "by the sum of those capabilities.",
        [Obligation("the sum of two is justified", [premises, least], conclusion)],
        trusts=[Trusted.FINITE_SUPPORT],
    )


JUSTIFICATION_ADDS = _justification_adds()
