"""No bounded queue overflows, and no local queue is overwritten."""

from collections.abc import Sequence

import z3

from pointstamp_proofs.kernel import Fact, Goal, Statement, System, later, on_each_step
from pointstamp_proofs.locking.laws import LAWS
from pointstamp_proofs.locking.vocabulary import (
    backlog,
    capacity,
    feedback,
    has_entry,
    is_entry,
    local,
    outlets,
    p,
)
from pointstamp_proofs.logic import implies
from pointstamp_proofs.lower import parameter
from pointstamp_spec import locking

GROWS = Statement(
    "a-queue-grows-within-its-capacity",
    "A queue that a step makes longer is then within its capacity, or is a feedback queue.",
    implies(later(backlog(p)) > backlog(p), z3.Or(feedback(p), later(backlog(p)) <= capacity(p))),
)
SHRINKS = Statement(
    "a-queue-gives-only-what-it-has",
    "A queue that a step makes shorter had an item.",
    implies(later(backlog(p)) < backlog(p), backlog(p) > 0),
)
ONE_FIRING = Statement(
    "a-firing-finds-the-local-queue-empty",
    "When an operator calls its function, all its earlier results are in its output queues.",
    z3.Not(has_entry(local(parameter(locking.o)))),
)
ADDRESSED = Statement(
    "only-its-producer-fills-a-queue",
    "An operator moves items only to the queues that it produces.",
    is_entry(parameter(locking.q), outlets(parameter(locking.o))),
)


def nothing_overflows(system: System, known: Sequence[Fact]) -> list[Fact]:
    return [
        on_each_step(system, Goal(GROWS)),
        on_each_step(system, Goal(SHRINKS)),
        on_each_step(system, Goal(ONE_FIRING, known), [locking.OPERATE.name]),
        on_each_step(system, Goal(ADDRESSED, [*known, *LAWS]), [locking.ENQUEUE.name]),
    ]
