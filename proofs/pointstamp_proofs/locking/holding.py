"""Who holds each lock. A lock has one holder, and mutual exclusion follows from that."""

from collections.abc import Sequence

import z3

from pointstamp_proofs.kernel import (
    Fact,
    Goal,
    Statement,
    System,
    follows,
    invariants,
    on_each_step,
)
from pointstamp_proofs.locking.laws import LAWS
from pointstamp_proofs.locking.vocabulary import (
    a,
    all_among,
    b,
    busy,
    fired,
    has_entry,
    has_lock,
    has_no_lock,
    holder,
    i,
    j,
    local,
    locked,
    outlets,
    required,
    wanted,
)
from pointstamp_proofs.logic import Expression, Formula, implies
from pointstamp_proofs.lower import parameter
from pointstamp_spec import locking


def _has_taken(operator: Expression, lock: Expression) -> Formula:
    is_wanted = has_lock(lock, wanted(operator))
    return z3.And(busy(operator), has_lock(lock, required(operator)), z3.Not(is_wanted))


def _has_all(operator: Expression) -> Formula:
    return z3.And(busy(operator), has_no_lock(wanted(operator)))


WANTED = Statement(
    "only-a-busy-operator-wants-locks",
    "An operator wants only locks that it requires, and only between dequeuing and firing.",
    implies(has_lock(i, wanted(a)), z3.And(busy(a), z3.Not(fired(a)), has_lock(i, required(a)))),
)
PHASES = Statement(
    "a-local-queue-follows-a-firing",
    "An operator that has fired is busy. A busy one that has not fired has buffered nothing.",
    z3.And(implies(fired(a), busy(a)), implies(busy(a), has_entry(local(a)), fired(a))),
)
TAKEN = Statement(
    "a-taken-lock-is-held",
    "A busy operator is the holder of each lock that it requires and no longer wants.",
    implies(_has_taken(a, i), z3.And(locked(i), holder(i) == a)),
)
HELD = Statement(
    "a-held-lock-was-taken",
    "The holder of a lock is busy, requires it, and no longer wants it.",
    implies(locked(i), _has_taken(holder(i), i)),
)
ORDER = Statement(
    "a-holder-wants-only-later-locks",
    "Whatever a lock's holder still wants is later in the standard order.",
    implies(locked(i), has_lock(j, wanted(holder(i))), i < j),
)
ADDRESSED = Statement(
    "buffered-items-are-for-outlets",
    "An operator's local queue has items only for the queues that it produces.",
    all_among(local(a), outlets(a)),
)

EXCLUSION = Statement(
    "one-operator-has-all-its-locks",
    "Of the operators that require a lock, at most one is busy and wants no more.",
    implies(_has_all(a), _has_all(b), has_lock(i, required(a)), has_lock(i, required(b)), a == b),
)
UNDER_LOCKS = Statement(
    "an-operator-fires-under-its-locks",
    "An operator that calls its function is busy, and wants no more locks.",
    _has_all(parameter(locking.o)),
)


def invariants_of_locks(system: System) -> list[Fact]:
    return invariants(
        system,
        Goal(WANTED, [PHASES, *LAWS]),
        Goal(PHASES, LAWS),
        Goal(TAKEN, [WANTED, PHASES, *LAWS]),
        Goal(HELD, [WANTED, *LAWS]),
        Goal(ORDER, [WANTED, HELD, *LAWS]),
        Goal(ADDRESSED, LAWS),
    )


def mutual_exclusion(system: System, known: Sequence[Fact]) -> list[Fact]:
    return [
        follows(EXCLUSION, *known, *LAWS),
        on_each_step(system, Goal(UNDER_LOCKS), [locking.OPERATE.name]),
    ]
