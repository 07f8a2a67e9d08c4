"""Claims are finite sets, and each claim's capability counts at its stage's outputs."""

import z3

from pointstamp_proofs.dataflow.laws.law import equation, law
from pointstamp_proofs.dataflow.vocabulary import CLAIM, a, op, t, v, x
from pointstamp_proofs.logic import Expression, Formula, every, function, implies, some, variables
from pointstamp_proofs.lower import count
from pointstamp_proofs.order import is_input, is_output, no_later, time_of
from pointstamp_spec.language.operators import Claims
from pointstamp_spec.language.terms import Sort
from pointstamp_spec.pointstamps import Claim
from pointstamp_spec.time import Time


@function([CLAIM, Sort.CLAIMS], Sort.TRUTH, r"#1 \in #2")
def claimed(claim: Claim, claims: Claims) -> bool:
    """The claim is one of the set."""
    return claim in claims


@function([CLAIM], Sort.STAGE, r"\mathrm{stage}(#1)")
def claimant(claim: Claim) -> str:
    """The stage that has the claim."""
    return claim.stage


@function([CLAIM], Sort.TRUTH, r"\mathrm{request}(#1)")
def is_request(claim: Claim) -> bool:
    """The claim has a guarantee time: it asks for a notification."""
    return claim.guarantee is not None


@function([CLAIM], Sort.TRUTH, r"\mathrm{capable}(#1)")
def is_capable(claim: Claim) -> bool:
    """The claim has a capability time."""
    return claim.capability is not None


@function([CLAIM], Sort.TIME, r"\mathrm{guarantee}(#1)")
def guarantee(claim: Claim) -> Time | None:
    """The time of the notification that a claim asks for."""
    return claim.guarantee


@function([CLAIM], Sort.TIME, r"\mathrm{capability}(#1)")
def capability(claim: Claim) -> Time | None:
    """The earliest time at which a claim lets its stage send."""
    return claim.capability


def strictly_earlier(one: Expression, other: Expression) -> Formula:
    return z3.And(no_later(one, other), one != other)


def is_ahead(claim: Expression) -> Formula:
    """If the claim has both times, its capability is at or after its guarantee."""
    in_order = no_later(guarantee(claim), capability(claim))
    return implies(is_request(claim), is_capable(claim), in_order)


A, B = variables("A B", Sort.CLAIMS)
_of_stage = claimed(a, A), claimant(a) == v

CLAIMED_IN_UNION = equation(
    "claimed-in-union",
    "A union has the claims of either side.",
    claimed(a, op.union(A, B)),
    z3.Or(claimed(a, A), claimed(a, B)),
)

_MEMBERS = (
    law(
        "claimed-in-none",
        "The empty set has no claim.",
        z3.Not(claimed(a, op.no_claims())),
        [claimed(a, op.no_claims())],
    ),
    CLAIMED_IN_UNION,
    equation(
        "claimed-in-without",
        "A difference has the claims of the left side alone.",
        claimed(a, op.without(A, B)),
        z3.And(claimed(a, A), z3.Not(claimed(a, B))),
    ),
    law(
        "claimed-in-open-at",
        "A stage's open claims are those that ask for no notification.",
        claimed(a, op.open_at(A, v)) == z3.And(*_of_stage, z3.Not(is_request(a))),
        [claimed(a, op.open_at(A, v))],
        [claimed(a, A), op.open_at(A, v)],
    ),
    law(
        "claimed-in-asked-at",
        "A stage's requests at a time are those with that guarantee.",
        claimed(a, op.asked_at(A, v, t)) == z3.And(*_of_stage, is_request(a), guarantee(a) == t),
        [claimed(a, op.asked_at(A, v, t))],
        [claimed(a, A), op.asked_at(A, v, t)],
    ),
    equation(
        "claimed-in-asked-before",
        "Its requests before a time are those with a strictly earlier guarantee.",
        claimed(a, op.asked_before(A, v, t)),
        z3.And(*_of_stage, is_request(a), strictly_earlier(guarantee(a), t)),
    ),
    equation(
        "any-claim-is-claimed",
        "A set is not empty if some claim is in it.",
        op.any_claim(A),
        some(CLAIM, lambda a: claimed(a, A)),
    ),
    law(
        "opening-asks-nothing",
        "No worker begins with a request for a notification.",
        implies(claimed(a, op.opening()), z3.Not(is_request(a))),
        [claimed(a, op.opening())],
    ),
    law(
        "each-looks-ahead",
        "Claims look ahead if each of them does.",
        implies(op.looks_ahead(A), claimed(a, A), is_ahead(a)),
        [op.looks_ahead(A), claimed(a, A)],
    ),
)

_CAPABILITIES = (
    law(
        "capabilities-are-natural",
        "No pointstamp has a negative number of capabilities.",
        count(op.capabilities(A), x) >= 0,
        [count(op.capabilities(A), x)],
    ),
    equation(
        "capabilities-of-none",
        "No claims hold no capability.",
        count(op.capabilities(op.no_claims()), x),
        0,
    ),
    equation(
        "capabilities-of-union",
        "A union holds what one side does, and what the other adds to it.",
        count(op.capabilities(op.union(A, B)), x),
        count(op.capabilities(A), x) + count(op.capabilities(op.without(B, A)), x),
    ),
    law(
        "capabilities-of-without",
        "Taking away some of the claims takes away their capabilities.",
        implies(
            every(CLAIM, lambda a: implies(claimed(a, B), claimed(a, A))),
            count(op.capabilities(op.without(A, B)), x)
            == count(op.capabilities(A), x) - count(op.capabilities(B), x),
        ),
        [count(op.capabilities(op.without(A, B)), x)],
        [op.without(A, B), count(op.capabilities(B), x)],
    ),
)

LAWS = (*_MEMBERS, *_CAPABILITIES)

CAPABILITIES_ARE_CLAIMED = law(
    "capabilities-are-claimed",
    "Each capability is some claim's, at its capability time and at an output of its stage.",
    implies(
        count(op.capabilities(A), x) > 0,
        some(
            CLAIM,
            lambda a: z3.And(
                claimed(a, A),
                is_capable(a),
                is_output(x, claimant(a)),
                time_of(x) == capability(a),
            ),
        ),
    ),
    [count(op.capabilities(A), x)],
)

INPUTS_ARE_INPUTS = law(
    "inputs-are-inputs",
    "A stage's inputs at a time have that time, and are at its input ports.",
    implies(count(op.at_inputs(v, t), x) > 0, z3.And(is_input(x, v), time_of(x) == t)),
    [count(op.at_inputs(v, t), x)],
)
