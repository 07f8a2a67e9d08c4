"""Exactly-once publication: the world sees committed output, once, and it is never taken back.

Output is published once no work in the last checkpoint could result in an earlier epoch. That stays
so in every later checkpoint, because they are all states of one history.
"""

import z3

from pointstamp_proofs.dataflow.cuts import Cuts
from pointstamp_proofs.dataflow.delivery import Delivery
from pointstamp_proofs.dataflow.equivalence import Equivalence
from pointstamp_proofs.dataflow.history import at, kept, length, moment, past_received
from pointstamp_proofs.dataflow.justification import ORDER
from pointstamp_proofs.dataflow.laws import LAWS
from pointstamp_proofs.dataflow.laws.images import previous_epoch
from pointstamp_proofs.dataflow.laws.messages import (
    LANE_OF_ADDRESSED_TO,
    STAMPS_ARE_BORNE,
    channel_of,
    copies,
    receiver,
    stamp_of,
)
from pointstamp_proofs.dataflow.phases import has_saved
from pointstamp_proofs.dataflow.safety import done, occupied
from pointstamp_proofs.dataflow.vocabulary import c, i, is_worker, j, m, now, op, p, x, y
from pointstamp_proofs.kernel import (
    Goal,
    Statement,
    by_induction,
    follows,
    invariants,
    later,
    on_each_step,
)
from pointstamp_proofs.logic import Expression, Formula, implies, some, variables
from pointstamp_proofs.lower import count
from pointstamp_spec.language.terms import Sort

(A,) = variables("A", Sort.MESSAGES)


def _in_image(position: Expression, worker: Expression) -> Formula:
    """The worker's part of a state of the history has a capability or a message at x."""
    queued = op.stamps(op.addressed_to(now.network(), worker))
    return at(position, z3.Or(count(now.held(worker), x) > 0, count(queued, x) > 0))


_for_receiver = op.addressed_to(A, receiver(channel_of(m)))
_published = copies(now.published(), m)
_committed = copies(now.committed(), m)
_has_its_turn = at(kept(), done(previous_epoch(m)))

COUNTED_BY_RECEIVER = Statement(
    "counted-by-receiver",
    "A message counts among those for its receiver.",
    implies(copies(A, m) > 0, count(op.stamps(_for_receiver), stamp_of(m)) > 0),
)
STAMPS_ARE_SHARED_OUT = Statement(
    "stamps-are-shared-out",
    "Messages count at a pointstamp exactly if those for some worker do.",
    (count(op.stamps(A), x) > 0)
    == some(
        Sort.WORKER, lambda r: z3.And(is_worker(r), count(op.stamps(op.addressed_to(A, r)), x) > 0)
    ),
    [[count(op.stamps(A), x)]],
)
TALLY_IS_NATURAL = Statement(
    "tally-is-natural", "No count in the tally is negative.", count(now.tallied(), x) >= 0
)
TALLY_IS_WORK = Statement(
    "tally-is-work",
    "The tally counts a pointstamp exactly if some saved image has work there.",
    (count(now.tallied(), x) > 0)
    == some(Sort.WORKER, lambda r: z3.And(has_saved(r), _in_image(moment(), r))),
)
OUTSTANDING_IS_WORK = Statement(
    "outstanding-is-that-state",
    "What is outstanding is a message or capability of that same state. Once a checkpoint has any "
    "history, each of those is outstanding.",
    z3.And(
        implies(count(now.outstanding(), x) > 0, at(kept(), occupied(x))),
        implies(kept() > 0, at(kept(), occupied(x)), count(now.outstanding(), x) > 0),
    ),
)
NO_OUTPUT_AT_FIRST = Statement(
    "no-output-at-first",
    "The history begins with no output.",
    copies(at(z3.IntVal(0), now.staged(p)), m) == 0,
)
DONE_FOR_A_STEP = Statement(
    "done-for-a-step",
    "What is done in a state of the history is done in the next.",
    implies(j >= 0, j < length(), at(j, done(y)), at(j + 1, done(y))),
)
DONE_FOR_GOOD = Statement(
    "done-in-the-history-stays-done",
    "What is done in a state of the history is done in every later one.",
    implies(i >= 0, i <= j, j <= length(), at(i, done(y)), at(j, done(y))),
)
PUBLISHED_HAD_ITS_TURN = Statement(
    "published-had-its-turn",
    "A published message was committed at least as often, and no work in the last checkpoint "
    "could result in an earlier epoch of its output.",
    z3.And(_published <= _committed, implies(_published > 0, _has_its_turn)),
)
NEVER_TWICE = Statement(
    "never-published-twice",
    "No message is published more often than an output received it in the committed history.",
    _published <= copies(op.at_outputs(past_received(kept())), m),
)
NONE_MISSING = Statement(
    "none-is-missing",
    "Unless a publication is owed, a message whose turn has come is published exactly as often as "
    "an output received it in the committed history.",
    implies(
        z3.Not(now.owed()),
        _has_its_turn,
        _published == copies(op.at_outputs(past_received(kept())), m),
    ),
)
ALL_READY_IS_PUBLISHED = Statement(
    "all-that-is-ready-is-published",
    "Unless a publication is owed, what is published is what is ready.",
    implies(
        z3.Not(now.owed()), _published == copies(op.ready(now.committed(), now.outstanding()), m)
    ),
)
NEVER_TAKEN_BACK = Statement(
    "never-taken-back",
    "No step takes back a published message.",
    later(_published) >= _published,
)


class Publication:
    def __init__(self, cuts: Cuts, equivalence: Equivalence, delivery: Delivery) -> None:
        system, known = cuts.system, (*LAWS, *ORDER, *cuts.phases)
        to_its_receiver = follows(
            COUNTED_BY_RECEIVER,
            STAMPS_ARE_BORNE,
            LANE_OF_ADDRESSED_TO.where({A: A, p: receiver(channel_of(m)), c: channel_of(m)}),
        ).fixing(A)
        shared_out = follows(STAMPS_ARE_SHARED_OUT, *LAWS, STAMPS_ARE_BORNE, to_its_receiver)
        (natural,) = invariants(system, Goal(TALLY_IS_NATURAL, LAWS, fixing=[x]))
        (tally,) = invariants(
            system, Goal(TALLY_IS_WORK, [*known, natural, *cuts.at_the_moment], fixing=[x])
        )
        of_the_cut = shared_out.where({A: at(moment(), now.network()), x: x})
        (self.outstanding,) = invariants(
            system, Goal(OUTSTANDING_IS_WORK, [*known, tally.fixing(x), of_the_cut], fixing=[x])
        )

        steps = [fact.where({i: j, j: j + 1}) for fact in equivalence.legal]
        a_callback = equivalence.only_callbacks.where({i: j})
        for_a_step = follows(DONE_FOR_A_STEP, *known, *steps, a_callback)
        for_good = by_induction(DONE_FOR_GOOD, j, for_a_step.fixing(j, y), fixing=[i, y])

        (none_at_first,) = invariants(system, Goal(NO_OUTPUT_AT_FIRST, known, fixing=[p, m]))
        committed = cuts.committed.where({c: channel_of(m)})
        known = (*known, self.outstanding, committed, none_at_first)
        till_the_next = for_good.where({i: kept(), j: moment(), y: previous_epoch(m)})
        self.had_its_turn, ready = invariants(
            system,
            Goal(PUBLISHED_HAD_ITS_TURN, [*known, till_the_next], fixing=[m]),
            Goal(ALL_READY_IS_PUBLISHED, LAWS, fixing=[m]),
        )
        known = (*known, self.had_its_turn.fixing(m), delivery.output_was_received)
        self.never_twice = follows(NEVER_TWICE, *known)
        self.none_missing = follows(NONE_MISSING, *known, ready.fixing(m))
        self.never_taken_back = on_each_step(system, Goal(NEVER_TAKEN_BACK, known))
