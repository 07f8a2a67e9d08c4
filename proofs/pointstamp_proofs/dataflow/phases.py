"""The phases of a checkpoint: who has paused, who has saved, and who is down."""

import z3

from pointstamp_proofs.dataflow.history import kept, length, moment
from pointstamp_proofs.dataflow.laws import workers
from pointstamp_proofs.dataflow.laws.workers import EVERYONE
from pointstamp_proofs.dataflow.vocabulary import now, op, p, q
from pointstamp_proofs.kernel import Fact, Goal, Statement, System, follows, invariants
from pointstamp_proofs.logic import Expression, Formula, implies

LIVE = op.nobody(now.down())
"""No worker is down."""

ALL_MARKED = op.same_workers(now.marked(), now.workers())
"""Every worker has paused for the next checkpoint, though some may have gone on since."""


def is_paused(worker: Expression) -> Formula:
    return op.among(worker, now.paused())


def is_marked(worker: Expression) -> Formula:
    return op.among(worker, now.marked())


def is_down(worker: Expression) -> Formula:
    return op.among(worker, now.down())


def has_saved(worker: Expression) -> Formula:
    return z3.And(is_marked(worker), z3.Not(is_paused(worker)))


WORKERS_STAY = Statement(
    "workers-stay", "The set of workers never changes.", now.workers() == EVERYONE
)
PAUSED_ARE_MARKED = Statement(
    "paused-are-marked",
    "A paused worker has sent its markers.",
    implies(is_paused(p), is_marked(p)),
)
SAVED_AFTER_ALL_MARKERS = Statement(
    "saved-after-all-markers",
    "Once one worker has saved its image, every worker has sent its markers.",
    implies(has_saved(p), ALL_MARKED),
)
NO_CHECKPOINT_WHILE_DOWN = Statement(
    "no-checkpoint-while-down",
    "While a worker is down, no checkpoint is being taken.",
    implies(is_down(p), z3.Not(is_marked(q))),
)
NO_STEP_WHILE_DOWN = Statement(
    "no-step-while-down",
    "While a worker is down, the history ends at the last checkpoint.",
    implies(is_down(p), length() == kept()),
)
MOMENTS_ARE_IN_ORDER = Statement(
    "moments-are-in-order",
    "The last checkpoint is no later in the history than the last pause.",
    z3.And(kept() >= 0, kept() <= moment(), moment() <= length()),
)
ALL_MARKED_IS_LIVE = Statement(
    "all-marked-is-live",
    "If every worker has sent its markers, the first of them has, and none is down.",
    implies(ALL_MARKED, z3.And(is_marked(0), LIVE)),
)


def phase_facts(system: System) -> list[Fact]:
    laws = workers.LAWS
    (stay,) = invariants(system, Goal(WORKERS_STAY))
    paused, saved, none_while_down, moments = invariants(
        system,
        Goal(PAUSED_ARE_MARKED, laws),
        Goal(SAVED_AFTER_ALL_MARKERS, [*laws, stay]),
        Goal(NO_CHECKPOINT_WHILE_DOWN, laws),
        Goal(MOMENTS_ARE_IN_ORDER),
    )
    live = follows(ALL_MARKED_IS_LIVE, *laws, stay, none_while_down.where({q: 0}))
    (no_step,) = invariants(system, Goal(NO_STEP_WHILE_DOWN, [*laws, live]))
    return [stay, paused, saved, none_while_down, moments, live, no_step]
