"""Progress safety, and from it notification safety."""

import z3

from pointstamp_proofs.dataflow.conservation import Conservation
from pointstamp_proofs.dataflow.justification import (
    JUSTIFICATION_ADDS,
    ORDER,
    justified_at,
    of_sum,
)
from pointstamp_proofs.dataflow.laws.announcements import queue_length
from pointstamp_proofs.dataflow.laws.counts import minimal_point
from pointstamp_proofs.dataflow.sums import held_below, recent_changes, unheard, unheard_below
from pointstamp_proofs.dataflow.vocabulary import ACTOR, WORKERS, i, is_worker, k, now, op, p, q, y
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
from pointstamp_proofs.logic import Expression, Formula, every, implies, some
from pointstamp_proofs.lower import count, parameter
from pointstamp_spec import rules
from pointstamp_spec.language.terms import Sort


def occupied(point: Expression) -> Formula:
    """Some message, or some worker's capability, is at the point."""
    held = some(Sort.WORKER, lambda r: z3.And(is_worker(r), count(now.held(r), point) > 0))
    return z3.Or(count(op.stamps(now.network()), point) > 0, held)


def done(effect: Expression) -> Formula:
    """No message, and no capability of any worker, could result in the effect."""
    return every(
        Sort.POINTSTAMP, lambda z: implies(op.could_result_in(z, effect), z3.Not(occupied(z)))
    )


def seems_done(worker: Expression, effect: Expression) -> Formula:
    """Nothing in the worker's view could result in the effect."""
    view = now.view(worker)
    return every(
        Sort.POINTSTAMP, lambda z: implies(op.could_result_in(z, effect), count(view, z) <= 0)
    )


CHANGES_ARE_JUSTIFIED = Statement(
    "changes-are-justified",
    "Any number of a worker's newest announcements, with its unsent changes, are justified by the "
    "capabilities that it holds.",
    implies(
        is_worker(p, q),
        k >= 0,
        k <= queue_length(now.announced(p, q)),
        justified_at(recent_changes(p, q, k), now.held(p), y),
    ),
)
UNHEARD_IS_JUSTIFIED = Statement(
    "unheard-is-justified",
    "The changes of some workers that one has not heard of are justified by their capabilities.",
    implies(
        is_worker(q), i >= 0, i <= WORKERS, justified_at(unheard_below(q, i), held_below(i), y)
    ),
)
SEEMS_DONE_IS_DONE = Statement(
    "what-seems-done-is-done",
    "If a worker's view has no positive count that could result in a pointstamp, then no message "
    "or capability could.",
    implies(is_worker(q), seems_done(q, y), done(y)),
)
DONE_STAYS_DONE = Statement(
    "done-stays-done",
    "Once no message or capability could result in a pointstamp, no step but a recovery makes one "
    "that could.",
    implies(done(y), later(done(y))),
)
NOTIFY_WAITS = Statement(
    "notify-waits-until-done",
    "When a vertex is notified of a time, no message or capability on any worker could result in "
    "that time at one of its inputs.",
    implies(count(op.at_inputs(parameter(rules.v), parameter(rules.t)), y) > 0, done(y)),
)


def least_change(step: Step) -> list[Fact]:
    """A minimal point below y among p's recent changes and capabilities, before or after."""
    before = [recent_changes(p, q, k), now.held(p)]
    return minimal_point(y, *before, *map(step.after, before))


class Safety:
    def __init__(self, counting: Conservation) -> None:
        system, basics = counting.system, (*counting.basics, *ORDER)
        self.counting = counting
        self.but_recovery = [name for name in system.steps if name != "recover"]

        (self.changes_justified,) = invariants(
            system, Goal(CHANGES_ARE_JUSTIFIED, basics, least_change, fixing=[p, q])
        )
        self.terms = (unheard_below(q, i), held_below(i)), (unheard(i, q), now.held(i))
        """A sum of changes and capabilities, and its next term, for an induction on i."""
        self.summing = (
            *basics,
            *counting.held_sums,
            *counting.unheard_sums,
            counting.sum_is_natural,
            self.changes_justified.where({p: i, q: q, k: queue_length(now.announced(i, q))}),
        )
        """What such an induction needs."""
        self.unheard_justified = by_induction(
            UNHEARD_IS_JUSTIFIED,
            i,
            *self.summing,
            of_sum(JUSTIFICATION_ADDS, *self.terms),
            fixing=[q],
        )

        self.whole_sums = (
            *basics,
            counting.conserved.fixing(q),
            counting.sum_is_natural,
            counting.sum_covers_each.where({i: WORKERS}),
            self.unheard_justified.where({i: WORKERS, q: q}),
            *minimal_point(y, unheard_below(q, WORKERS)),
        )
        """What is known of the sums over all workers, for an observer q and a pointstamp y."""
        self.seems_done_is_done = follows(SEEMS_DONE_IS_DONE, *self.whole_sums)
        self.done_stays_done = on_each_step(
            system, Goal(DONE_STAYS_DONE, basics), self.but_recovery
        )
        of_notified = self.seems_done_is_done.where({q: ACTOR, y: y})
        self.notify_waits = on_each_step(system, Goal(NOTIFY_WAITS, [of_notified]), ["notify"])
