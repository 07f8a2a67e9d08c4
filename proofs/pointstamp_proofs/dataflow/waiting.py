"""Which requests for a notification wait for which, and that no circle of them can."""

import z3

from pointstamp_proofs import order
from pointstamp_proofs.dataflow.justification import ORDER
from pointstamp_proofs.dataflow.laws.claims import (
    claimant,
    claimed,
    guarantee,
    is_request,
    strictly_earlier,
)
from pointstamp_proofs.dataflow.laws.law import equation, law
from pointstamp_proofs.dataflow.vocabulary import CLAIM, a, b, op
from pointstamp_proofs.kernel import Statement, follows
from pointstamp_proofs.logic import Expression, Formula, every, function, implies, some, variables
from pointstamp_proofs.order import is_input, is_output, no_later, time_of
from pointstamp_spec.could_result_in import CouldResultIn
from pointstamp_spec.language.operators import Claims
from pointstamp_spec.language.terms import Sort
from pointstamp_spec.pointstamps import Claim, Pointstamp


@function([CLAIM, CLAIM], Sort.TRUTH, r"#1 \sqsubset #2", reads_plan=True)
def holds_up(order: CouldResultIn, first: Claim, second: Claim) -> bool:
    """Both ask for a notification, and the second may have to wait for the first."""
    if first.guarantee is None or second.guarantee is None:
        return False
    return (first.stage == second.stage and first.guarantee < second.guarantee) or any(
        order(Pointstamp(source, first.guarantee), Pointstamp(target, second.guarantee))
        for source in order.outputs(first.stage)
        for target in order.inputs(second.stage)
    )


@function([Sort.CLAIMS], CLAIM, r"\mathrm{first}(#1)", reads_plan=True)
def unhindered(order: CouldResultIn, claims: Claims) -> Claim:
    """One of the claims that none of them holds up."""
    assert holds_up.meaning
    return next(c for c in claims if not any(holds_up.meaning(order, each, c) for each in claims))


def _feeds(first: Expression, second: Expression) -> Formula:
    """What the first may send could result in an input that the second's guarantee excludes."""
    return some(
        Sort.POINTSTAMP,
        lambda z, w: z3.And(
            is_output(z, claimant(first)),
            no_later(guarantee(first), time_of(z)),
            op.could_result_in(z, w),
            is_input(w, claimant(second)),
            no_later(time_of(w), guarantee(second)),
        ),
    )


(S,) = variables("S", Sort.CLAIMS)
_same_stage = z3.And(claimant(a) == claimant(b), strictly_earlier(guarantee(a), guarantee(b)))
_IS_STRICT = z3.And(
    every(CLAIM, lambda e: z3.Not(holds_up(e, e))),
    every(CLAIM, lambda e, f, g: implies(holds_up(e, f), holds_up(f, g), holds_up(e, g))),
)
_none_before = z3.And(claimed(unhindered(S), S), z3.Not(holds_up(a, unhindered(S))))

HOLDS_UP = equation(
    "holding-up",
    "A request holds up a later one of its own stage, and one whose input it could result in.",
    holds_up(a, b),
    z3.And(is_request(a), is_request(b), z3.Or(_same_stage, _feeds(a, b))),
)
_FINITE = law(
    "finite-claims",
    "A set of claims is finite. So under a strict order, one with a member has a minimal one.",
    implies(_IS_STRICT, claimed(a, S), _none_before),
)

TIME_ORDER = (order.TIME_REFLEXIVE, order.TIME_TRANSITIVE, order.TIME_ANTISYMMETRIC)

_STRICT = follows(
    Statement("holding-up-is-strict", "Holding up is irreflexive and transitive.", _IS_STRICT),
    HOLDS_UP,
    order.THROUGH,
    *ORDER,
    *TIME_ORDER,
)
ONE_IS_UNHINDERED = follows(
    Statement(
        "one-is-unhindered",
        "Among any claims, there is one that none of them holds up.",
        implies(claimed(a, S), _none_before),
        [[claimed(a, S)]],
    ),
    _STRICT,
    _FINITE.fixing(a, S),
)
