"""Updates can always be delivered, that changes nothing else, and each view is then true."""

import z3

from pointstamp_proofs.dataflow.conservation import Conservation
from pointstamp_proofs.dataflow.laws import LAWS
from pointstamp_proofs.dataflow.laws.announcements import queue_length
from pointstamp_proofs.dataflow.sums import true_counts, unheard_below
from pointstamp_proofs.dataflow.system import enabled, rule_of
from pointstamp_proofs.dataflow.vocabulary import ACTOR, WORKERS, i, is_worker, now, op, p, q, x
from pointstamp_proofs.kernel import Goal, Statement, by_induction, follows, later, on_each_step
from pointstamp_proofs.logic import every, implies
from pointstamp_proofs.lower import count, parameter
from pointstamp_spec import rules
from pointstamp_spec.language.terms import Sort

DELIVERED = every(
    Sort.WORKER,
    lambda r, s: implies(
        is_worker(r, s),
        z3.And(z3.Not(op.nonzero(now.unsent(r))), z3.Not(op.nonempty(now.announced(r, s)))),
    ),
)
"""No worker has an unsent change, and no announcement is on its way."""

_length = queue_length(now.announced(q, p))
_is_learnt = z3.And(q == parameter(rules.q), p == ACTOR)
_WORK = (now.script(p), now.memory(p), now.claims(p), now.held(p), now.staged(p), now.network())

NOTHING_UNHEARD = Statement(
    "nothing-unheard",
    "With every update delivered, the sums of unheard changes are zero.",
    implies(DELIVERED, is_worker(q), i >= 0, i <= WORKERS, count(unheard_below(q, i), x) == 0),
)
VIEWS_ARE_TRUE = Statement(
    "delivered-views-are-true",
    "With every update delivered, each view is the true count.",
    implies(DELIVERED, is_worker(q), count(now.view(q), x) == count(true_counts(), x)),
)
WORK_STAYS = Statement(
    "delivering-changes-no-work",
    "A flush or a learn changes no script, memory, claim, capability, output or message.",
    z3.And([later(part) == part for part in _WORK]),
)
FLUSH_EMPTIES = Statement(
    "a-flush-leaves-nothing-unsent",
    "A flush leaves its worker nothing unsent, and gives no other worker more.",
    later(count(now.unsent(p), x)) == z3.If(p == ACTOR, 0, count(now.unsent(p), x)),
)
LEARN_SHORTENS = Statement(
    "a-learn-shortens-a-queue",
    "A learn shortens one queue of announcements, and leaves the others and all that is unsent.",
    z3.And(
        later(_length) == z3.If(_is_learnt, _length - 1, _length),
        later(now.unsent(p)) == now.unsent(p),
    ),
)


class Settling:
    def __init__(self, counting: Conservation) -> None:
        system = counting.system
        unheard = by_induction(NOTHING_UNHEARD, i, *LAWS, *counting.unheard_sums, fixing=[q, x])
        self.views_are_true = follows(
            VIEWS_ARE_TRUE, *LAWS, counting.conserved.fixing(q, x), unheard.where({i: WORKERS})
        )
        can_go_on = Statement(
            "delivering-can-go-on",
            "Until every update is delivered, a flush or a learn is enabled.",
            implies(
                z3.Not(DELIVERED),
                z3.Or([enabled(rule_of(system, name)) for name in ("flush", "learn")]),
            ),
        )
        self.comes_to_an_end = [
            follows(can_go_on, *counting.basics),
            on_each_step(system, Goal(FLUSH_EMPTIES, LAWS), ["flush"]),
            on_each_step(system, Goal(LEARN_SHORTENS, LAWS), ["learn"]),
            on_each_step(system, Goal(WORK_STAYS), ["flush", "learn"]),
        ]
        """Why finitely many flushes and learns deliver every update, and do nothing else."""
