"""Ghosts that add up over the workers.

A solver cannot add any number of terms, so each sum is kept as a table of partial sums, which a
step adjusts pointwise. The invariants of `conservation` check each table against its definition.
"""

import z3

from pointstamp_proofs.dataflow.laws.announcements import newest, queue_length
from pointstamp_proofs.dataflow.laws.counts import multiple
from pointstamp_proofs.dataflow.vocabulary import ACTOR, WORKERS, now, op
from pointstamp_proofs.kernel import Ghost, Step
from pointstamp_proofs.logic import Expression
from pointstamp_proofs.lower import declare_state, parameter
from pointstamp_spec import rules
from pointstamp_spec.language.terms import Sort

held_below = declare_state(
    "held_below",
    (Sort.NUMBER,),
    Sort.COUNTS,
    "By bound: the sum of what the workers below that bound hold.",
)
unheard_below = declare_state(
    "unheard_below",
    (Sort.WORKER, Sort.NUMBER),
    Sort.COUNTS,
    "By worker and bound: the changes of the workers below that bound that are not in its view.",
)


def true_counts() -> Expression:
    return op.plus(op.stamps(now.network()), held_below(WORKERS))


def recent_changes(sender: Expression, receiver: Expression, number: Expression) -> Expression:
    """So many of the sender's newest announcements to the receiver, and its unsent changes."""
    return op.plus(newest(now.announced(sender, receiver), number), now.unsent(sender))


def unheard(sender: Expression, receiver: Expression) -> Expression:
    """All of the sender's changes that are not in the receiver's view."""
    return recent_changes(sender, receiver, queue_length(now.announced(sender, receiver)))


def opening_below(bound: Expression) -> Expression:
    """What so many workers hold at first."""
    return multiple(bound, op.capabilities(op.opening()))


def _held_below_after(step: Step, bound: Expression) -> Expression | None:
    return _adjusted(step, held_below(bound), bound > ACTOR, now.held(ACTOR))


def _unheard_below_after(step: Step, receiver: Expression, bound: Expression) -> Expression | None:
    sender = parameter(rules.q if step.name == "learn" else rules.p)
    total = unheard_below(receiver, bound)
    return _adjusted(step, total, sender < bound, unheard(sender, receiver))


def _adjusted(
    step: Step, total: Expression, counted: Expression, term: Expression
) -> Expression | None:
    """A total, after a step that changes only one term of it. A crash clears them all."""
    if step.name == "crash":
        return op.zero()
    if step.after(term).eq(term):
        return None
    return z3.If(counted, op.plus(total, op.minus(step.after(term), term)), total)


SUMS = (
    Ghost(held_below, opening_below, _held_below_after),
    Ghost(unheard_below, lambda receiver, bound: op.zero(), _unheard_below_after),
)
