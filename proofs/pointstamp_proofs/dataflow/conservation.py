"""Nothing is lost in the counting: a view, and what it has not heard of, add up to the truth."""

import z3

from pointstamp_proofs.dataflow.laws import LAWS
from pointstamp_proofs.dataflow.laws.announcements import queue_length
from pointstamp_proofs.dataflow.sums import held_below, true_counts, unheard, unheard_below
from pointstamp_proofs.dataflow.vocabulary import WORKERS, i, is_worker, j, now, op, p, q, x
from pointstamp_proofs.kernel import Goal, Statement, System, by_induction, invariants
from pointstamp_proofs.logic import implies, some
from pointstamp_proofs.lower import count
from pointstamp_spec.language.terms import Sort

# A successor is a variable of its own. With ``p + 1`` in its place, the solver would go from each
# worker to the next without end.

HELD_IS_CLAIMED = Statement(
    "held-is-claimed",
    "A worker holds just the capabilities of its claims.",
    count(now.held(p), x) == count(op.capabilities(now.claims(p)), x),
    [[count(now.held(p), x)], [count(op.capabilities(now.claims(p)), x)]],
)
DOWN_HOLDS_NOTHING = Statement(
    "down-holds-nothing",
    "A worker that is down holds no capability.",
    implies(op.among(p, now.down()), count(now.held(p), x) == 0),
    [[count(now.held(p), x)]],
)
NO_ANNOUNCEMENT_TO_ONESELF = Statement(
    "no-announcement-to-oneself",
    "A worker's queue of announcements to itself is empty.",
    queue_length(now.announced(p, p)) == 0,
    [[now.announced(p, p)]],
)
HELD_STARTS_AT_ZERO = Statement(
    "held-starts-at-zero",
    "The sum of no worker's capabilities is zero.",
    count(held_below(0), x) == 0,
)
HELD_ADDS_UP = Statement(
    "held-adds-up",
    "The sum of capabilities grows by what each worker holds.",
    implies(
        is_worker(p),
        j == p + 1,
        count(held_below(j), x) == count(held_below(p), x) + count(now.held(p), x),
    ),
)
UNHEARD_STARTS_AT_ZERO = Statement(
    "unheard-starts-at-zero",
    "The sum of no worker's changes is zero.",
    count(unheard_below(q, 0), x) == 0,
)
UNHEARD_ADDS_UP = Statement(
    "unheard-adds-up",
    "The changes that a worker has not heard of grow by each sender's queued and unsent ones.",
    implies(
        is_worker(p, q),
        j == p + 1,
        count(unheard_below(q, j), x) == count(unheard_below(q, p), x) + count(unheard(p, q), x),
    ),
)
COUNTS_ARE_CONSERVED = Statement(
    "counts-are-conserved",
    "A worker's view, plus all the changes that it has not heard of, is the true count of "
    "messages and capabilities.",
    implies(
        is_worker(q),
        count(now.view(q), x) + count(unheard_below(q, WORKERS), x) == count(true_counts(), x),
    ),
)
SUM_IS_NATURAL = Statement(
    "sum-is-natural",
    "A sum of capabilities is not negative.",
    implies(i >= 0, i <= WORKERS, count(held_below(i), x) >= 0),
)
SUM_COVERS_EACH = Statement(
    "sum-covers-each",
    "A sum of capabilities is at least each of its terms.",
    implies(p >= 0, p < i, i <= WORKERS, count(now.held(p), x) <= count(held_below(i), x)),
)
SUM_HAS_A_HOLDER = Statement(
    "sum-has-a-holder",
    "Where a sum of capabilities is positive, one of its workers holds one.",
    implies(
        i >= 0,
        i <= WORKERS,
        count(held_below(i), x) > 0,
        some(Sort.WORKER, lambda r: z3.And(r >= 0, r < i, count(now.held(r), x) > 0)),
    ),
)


class Conservation:
    def __init__(self, system: System) -> None:
        self.system = system
        self.held_is_claimed, down_holds_nothing, self.none_to_oneself = invariants(
            system,
            Goal(HELD_IS_CLAIMED, LAWS),
            Goal(DOWN_HOLDS_NOTHING, LAWS),
            Goal(NO_ANNOUNCEMENT_TO_ONESELF, LAWS),
        )
        self.basics = (*LAWS, self.held_is_claimed, down_holds_nothing, self.none_to_oneself)
        """What nearly every proof about progress needs."""

        self.held_starts, self.held_adds, self.unheard_starts, self.unheard_adds = invariants(
            system,
            Goal(HELD_STARTS_AT_ZERO, LAWS, fixing=[x]),
            Goal(HELD_ADDS_UP, LAWS, fixing=[p, j, x]),
            Goal(UNHEARD_STARTS_AT_ZERO, LAWS, fixing=[q, x]),
            Goal(UNHEARD_ADDS_UP, self.basics, fixing=[p, q, j, x]),
        )
        (self.conserved,) = invariants(
            system, Goal(COUNTS_ARE_CONSERVED, self.basics, fixing=[q, x])
        )

        self.held_sums = (self.held_starts, self.held_adds.where({p: i, j: i + 1}))
        """The definition of `held_below`, for an induction on i."""
        self.unheard_sums = (self.unheard_starts, self.unheard_adds.where({p: i, j: i + 1}))
        summing = (*self.basics, *self.held_sums)
        self.sum_is_natural = by_induction(SUM_IS_NATURAL, i, *summing, fixing=[x])
        self.sum_covers_each = by_induction(
            SUM_COVERS_EACH, i, *summing, self.sum_is_natural, fixing=[p, x]
        )
        self.sum_has_a_holder = by_induction(SUM_HAS_A_HOLDER, i, *self.held_sums, fixing=[x])
