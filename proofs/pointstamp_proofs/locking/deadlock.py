"""A state in which no step is enabled has no work left.

The holder of a lock waits only for a later lock, and there is a last. So in such a state no lock is
held, and no operator is busy. One that waits for room waits for an operator nearer the graph's end,
and there is an end. So nothing is buffered, and then any item could be dequeued.
"""

from collections.abc import Mapping, Sequence

import z3

from pointstamp_proofs.duties import Duty, done
from pointstamp_proofs.kernel import Fact, Statement, System, by_induction, follows, later
from pointstamp_proofs.locking.laws import LAWS
from pointstamp_proofs.locking.vocabulary import (
    a,
    all_among,
    backlog,
    busy,
    capacity,
    consumer,
    feedback,
    fired,
    first_entry,
    first_lock,
    has_entry,
    has_lock,
    has_no_lock,
    i,
    is_entry,
    later_entries,
    local,
    locked,
    outlets,
    p,
    required,
    wanted,
    without_lock,
)
from pointstamp_proofs.logic import (
    Expression,
    Formula,
    every,
    function,
    implies,
    new_sort,
    variables,
)
from pointstamp_proofs.lower import parameter
from pointstamp_spec import locking
from pointstamp_spec.language.terms import Name, Sort

_HEIGHTS = new_sort("Heights")
(H,) = variables("H", _HEIGHTS)
K, n = variables("K n", Sort.NUMBER)
o, q, k, R = map(parameter, (locking.o, locking.q, locking.k, locking.R))


@function([_HEIGHTS, Sort.NODE], Sort.NUMBER, "#1(#2)")
def height(heights: Mapping[str, int], operator: str) -> int:
    """A number for each operator. No axiom restricts it, so a statement holds of any numbering."""
    return heights[operator]


FINITELY_MANY_LOCKS = every(
    (Sort.NODE, Sort.NUMBER), lambda o, k: implies(has_lock(k, required(o)), k < K)
)

# A finite graph has such heights exactly if its bounded queues form no cycle.
ACYCLIC = z3.And(
    every(Sort.NODE, lambda o: height(H, o) >= 0),
    every(
        (Sort.NODE, Sort.QUEUE),
        lambda o, q: implies(
            is_entry(q, outlets(o)),
            z3.Not(feedback(q)),
            z3.And(capacity(q) >= 1, height(H, consumer(q)) < height(H, o)),
        ),
    ),
)

DUTIES = (
    Duty(
        "dequeue",
        "for a queue with an item, whose consumer is idle and has buffered nothing",
        z3.And(backlog(q) > 0, z3.Not(busy(consumer(q))), z3.Not(has_entry(local(consumer(q))))),
        "The queue has one item fewer, and its consumer is busy.",
        z3.And(later(backlog(q)) == backlog(q) - 1, later(busy(consumer(q)))),
    ),
    Duty(
        "lock",
        "for the first lock that an operator wants, if it is free",
        z3.And(z3.Not(has_no_lock(wanted(o))), k == first_lock(wanted(o)), z3.Not(locked(k))),
        "The operator wants one lock fewer.",
        later(wanted(o)) == without_lock(wanted(o), k),
    ),
    Duty(
        "operate",
        "for an operator that has all its locks and has not fired, whatever its function gives",
        z3.And(busy(o), has_no_lock(wanted(o)), z3.Not(fired(o)), all_among(R, outlets(o))),
        "The operator has fired, and its results are in its local queue.",
        z3.And(later(fired(o)), later(local(o)) == R),
    ),
    Duty(
        "unlock",
        "for an operator that has fired, however full its queues are",
        fired(o),
        "The operator is idle, and its locks are free.",
        later(z3.And(z3.Not(busy(o)), implies(has_lock(i, required(o)), z3.Not(locked(i))))),
    ),
    Duty(
        "enqueue",
        "for an idle operator's oldest buffered item, if its queue has room or is a feedback queue",
        z3.And(
            has_entry(local(o)),
            first_entry(local(o)) == q,
            z3.Not(busy(o)),
            z3.Or(feedback(q), backlog(q) < capacity(q)),
        ),
        "That item has moved from the local queue to its output queue.",
        z3.And(
            later(local(o)) == later_entries(local(o)),
            later(backlog(q)) == backlog(q) + 1,
        ),
    ),
)


def never_deadlocks(system: System, known: Sequence[Fact]) -> list[Fact]:
    stuck = _no_step_is_enabled(system)
    lock_waits, all_waits = (FINITELY_MANY_LOCKS, stuck), (FINITELY_MANY_LOCKS, ACYCLIC, stuck)
    next_lock = first_lock(wanted(a))

    waiting = Statement(
        "a-stuck-operator-waits-for-a-lock",
        "If no step is enabled, each busy operator wants a lock that is held.",
        implies(stuck, busy(a), z3.And(has_lock(next_lock, wanted(a)), locked(next_lock))),
    )
    free = Statement(
        "the-last-locks-are-free",
        "If no step is enabled, the last $n$ locks are free.",
        implies(*lock_waits, i >= K - n, z3.Not(locked(i))),
    )
    idle = Statement(
        "no-stuck-operator-is-busy",
        "If no step is enabled, every operator is idle.",
        implies(*lock_waits, z3.Not(busy(a))),
    )
    drained = Statement(
        "the-last-operators-have-buffered-nothing",
        "If no step is enabled, no operator of a height below $n$ has an item in its local queue.",
        implies(*all_waits, height(H, a) < n, z3.Not(has_entry(local(a)))),
    )
    finished = Statement(
        "only-a-finished-run-has-no-step",
        "Let the locks be numbered below $K$, and let each bounded queue have room for an item and "
        "lead to a lower height $H$. If no step is enabled, then every queue is empty, and every "
        "operator is idle and has buffered nothing.",
        implies(*all_waits, z3.And(backlog(p) <= 0, z3.Not(busy(a)), z3.Not(has_entry(local(a))))),
    )

    is_waiting = follows(waiting, *LAWS)
    are_free = by_induction(free, n, is_waiting, *known, fixing=[K])
    is_idle = follows(idle, is_waiting, are_free.where({K: K, i: next_lock, n: K - next_lock}))
    are_drained = by_induction(drained, n, is_idle.fixing(K), *known, *LAWS, fixing=[K, H])
    ends = [
        are_drained.where({K: K, H: H, a: operator, n: height(H, operator) + 1})
        for operator in (a, consumer(p))
    ]
    return [follows(finished, is_idle.fixing(K), *ends), *done(system, DUTIES, LAWS)]


def _no_step_is_enabled(system: System) -> Formula:
    """It is made of the rules' own guards, so it changes with them."""
    return z3.And(
        [
            _for_all(rule.parameters, z3.Not(z3.And(system.steps[rule.name].guards)))
            for rule in system.rule_set.rules
        ]
    )


def _for_all(names: Sequence[Name], formula: Formula) -> Formula:
    bound: list[Expression] = [z3.Const(f"{n.symbol}!0", parameter(n).sort()) for n in names]
    pairs = zip(map(parameter, names), bound, strict=True)
    return z3.ForAll(bound, z3.substitute(formula, *pairs))
