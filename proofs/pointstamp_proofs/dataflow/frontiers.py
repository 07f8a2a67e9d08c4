"""Frontiers never move back.

A worker's frontier at a location is the least times there that something in its view could result
in. So it moves back exactly if a pointstamp that seemed done no longer seems so.

Safety alone does not rule that out: announcements that cancel might still be on their way. But an
announcement that adds work is supported by something that its hearer can see.
"""

from pointstamp_proofs.dataflow.justification import ORDER, SUPPORT_ADDS, of_sum, supported
from pointstamp_proofs.dataflow.laws.announcements import newest, queue_length
from pointstamp_proofs.dataflow.safety import Safety, least_change, seems_done
from pointstamp_proofs.dataflow.sums import held_below, recent_changes, unheard, unheard_below
from pointstamp_proofs.dataflow.vocabulary import WORKERS, i, is_worker, j, k, now, p, q, y
from pointstamp_proofs.kernel import (
    Fact,
    Goal,
    Statement,
    Step,
    by_induction,
    follows,
    invariants,
    later,
    on_each_step,
)
from pointstamp_proofs.logic import implies
from pointstamp_proofs.lower import count, parameter
from pointstamp_spec import rules

_queue = now.announced(p, q)

ADDITIONS_ARE_SUPPORTED = Statement(
    "additions-are-supported",
    "Where one announcement in a queue adds work, it is supported by the changes from that "
    "announcement on, with the sender's capabilities.",
    implies(
        is_worker(p, q),
        k >= 1,
        k <= queue_length(_queue),
        j == k - 1,
        count(newest(_queue, k), y) > count(newest(_queue, j), y),
        supported(recent_changes(p, q, k), now.held(p), y),
    ),
)
SUM_IS_SUPPORTED = Statement(
    "sum-is-supported",
    "What one sender's unheard changes support, the sum over the senders supports.",
    implies(
        is_worker(p, q),
        p < i,
        i <= WORKERS,
        supported(unheard(p, q), now.held(p), y),
        supported(unheard_below(q, i), held_below(i), y),
    ),
)
SUPPORT_IS_SEEN = Statement(
    "support-is-seen",
    "What some sender's unheard changes support does not seem done.",
    implies(is_worker(p, q), seems_done(q, y), ~supported(unheard(p, q), now.held(p), y)),
)
SEEMS_DONE_FOR_GOOD = Statement(
    "what-seems-done-still-does",
    "If nothing in a worker's view could result in a pointstamp, that is still so after any step "
    "but a recovery.",
    implies(is_worker(q), seems_done(q, y), later(seems_done(q, y))),
)


def never_move_back(safety: Safety) -> Fact:
    system, basics = safety.counting.system, (*safety.counting.basics, *ORDER)

    def justified_before(step: Step) -> list[Fact]:
        number = 0 if step.name == "flush" else k
        return [safety.changes_justified.where({p: p, q: q, k: number}), *least_change(step)]

    (additions,) = invariants(
        system, Goal(ADDITIONS_ARE_SUPPORTED, basics, justified_before, fixing=[p, q, y])
    )
    sum_supported = by_induction(
        SUM_IS_SUPPORTED,
        i,
        *safety.summing,
        safety.unheard_justified.fixing(q, i),
        of_sum(SUPPORT_ADDS, *safety.terms),
        fixing=[p, q, y],
    )
    seen = follows(
        SUPPORT_IS_SEEN, *safety.whole_sums, sum_supported.where({i: WORKERS, p: p, q: q, y: y})
    )

    def news(step: Step) -> list[Fact]:
        """What is known of the changes that the step adds to q's view."""
        if step.name == "learn":
            sender = parameter(rules.q)
            oldest = queue_length(now.announced(sender, q))
            heard = additions.where({p: sender, q: q, k: oldest, j: oldest - 1})
            return [heard, seen.where({p: sender, q: q, y: y})]
        own = safety.changes_justified.where({p: q, q: q, k: 0})
        return [own, seen.where({p: q, q: q, y: y})]

    return on_each_step(system, Goal(SEEMS_DONE_FOR_GOOD, basics, news), safety.but_recovery)
