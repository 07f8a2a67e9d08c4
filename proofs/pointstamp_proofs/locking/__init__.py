"""The theorems of locking and back-pressure, for any number of operators, queues and locks.

`vocabulary` reads the rules, and `laws` has the axioms. `holding` shows who holds each lock, and
`bounds` that nothing overflows. `deadlock` follows each wait to an operator that need not wait.
"""

from pointstamp_proofs.kernel import Theorem
from pointstamp_proofs.locking import bounds, deadlock, holding
from pointstamp_proofs.locking.vocabulary import WORLD, system_of
from pointstamp_spec.rulebook import Rulebook


def theorems(rulebook: Rulebook) -> list[Theorem]:
    system = system_of(rulebook)
    known = holding.invariants_of_locks(system)
    return [
        Theorem(
            "shared-variables-are-used-in-turn",
            "An operator calls its function only while it holds all its locks, and two operators "
            "that require the same lock never both hold all theirs. Operators that share a "
            "variable require the lock of its class, so they never fire at once.",
            holding.mutual_exclusion(system, known),
            WORLD,
        ),
        Theorem(
            "back-pressure-bounds-the-queues",
            "Only its producer fills a queue, and only a feedback queue ever grows past its "
            "capacity. A local queue holds the results of one firing at most, and the next firing "
            "overwrites none of them.",
            bounds.nothing_overflows(system, known),
            WORLD,
        ),
        Theorem(
            "safe-back-pressure-never-deadlocks",
            "If every cycle of the graph passes through a feedback queue, and each queue has room "
            "for an item, then some step is enabled until every queue is empty and every operator "
            "is idle. That holds however the operators share variables, and however many items a "
            "firing produces.",
            deadlock.never_deadlocks(system, known),
            WORLD,
        ),
    ]
