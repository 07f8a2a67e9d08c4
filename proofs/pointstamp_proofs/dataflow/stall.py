"""No stall: once every update is delivered, outstanding work can always go on.

A message can be received, an open input fed, and a vertex started. What remains is notifications,
which may wait for each other. But waiting is a strict order, since every cycle advances time, so
one waits for none.
"""

from collections.abc import Callable

import z3

from pointstamp_proofs.dataflow.conservation import Conservation
from pointstamp_proofs.dataflow.history import CALLBACKS
from pointstamp_proofs.dataflow.laws import LAWS
from pointstamp_proofs.dataflow.laws.claims import (
    CAPABILITIES_ARE_CLAIMED,
    CLAIMED_IN_UNION,
    INPUTS_ARE_INPUTS,
    A,
    B,
    claimant,
    claimed,
    guarantee,
    is_ahead,
    is_request,
)
from pointstamp_proofs.dataflow.laws.messages import (
    NOTHING,
    STAMPS_ARE_BORNE,
    edge_of,
    lane,
    receiver,
    sender,
)
from pointstamp_proofs.dataflow.phases import LIVE, has_saved
from pointstamp_proofs.dataflow.settling import DELIVERED, Settling
from pointstamp_proofs.dataflow.system import allows, enabled, rule_of
from pointstamp_proofs.dataflow.vocabulary import (
    CLAIM,
    WORKERS,
    a,
    c,
    i,
    is_worker,
    now,
    op,
    p,
    q,
    x,
)
from pointstamp_proofs.dataflow.waiting import HOLDS_UP, ONE_IS_UNHINDERED, TIME_ORDER, holds_up
from pointstamp_proofs.kernel import (
    Fact,
    Goal,
    Statement,
    System,
    by_induction,
    follows,
    invariants,
)
from pointstamp_proofs.logic import (
    Expression,
    Formula,
    every,
    function,
    implies,
    some,
    variables,
)
from pointstamp_proofs.lower import count
from pointstamp_spec.could_result_in import CouldResultIn
from pointstamp_spec.graph import Role
from pointstamp_spec.language.terms import Sort


@function([Sort.STAGE], Sort.TRUTH, r"\mathrm{fed}(#1)", reads_plan=True)
def is_fed(order: CouldResultIn, stage: str) -> bool:
    """The stage is an input. The open claim of any other is that of a vertex yet to start."""
    return order.plan.stages[stage].role is Role.INPUT


def _each_claim(body: Callable[[Expression, Expression], Formula]) -> Formula:
    return every(
        (Sort.WORKER, CLAIM),
        lambda r, e: implies(is_worker(r), claimed(e, now.claims(r)), body(r, e)),
    )


def _claimed_below(bound: Expression, claim: Expression) -> Formula:
    return some(Sort.WORKER, lambda r: z3.And(r >= 0, r < bound, claimed(claim, now.claims(r))))


def _in_either(claim: Expression) -> Formula:
    return z3.Or(claimed(claim, S), _claimed_below(i, claim))


(S,) = variables("S", Sort.CLAIMS)
_RUNNING = z3.And(LIVE, op.nobody(now.paused()))
_OWN = z3.And(is_worker(p), claimed(a, now.claims(p)))
_IN_FLIGHT = some(Sort.CHANNEL, lambda c: lane(now.network(), c) != NOTHING)
_CLAIMED = some(CLAIM, lambda a: _claimed_below(WORKERS, a))
_FEEDINGS_LEFT = _each_claim(
    lambda r, a: implies(
        ~is_request(a), is_fed(claimant(a)), op.unfinished(now.script(r), claimant(a))
    )
)

CLAIMS_LOOK_AHEAD = Statement(
    "claims-look-ahead",
    "No request holds a capability before its guarantee.",
    implies(claimed(a, now.claims(p)), is_ahead(a)),
)
SAVED_LOOK_AHEAD = Statement(
    "saved-claims-look-ahead",
    "Nor does one in a saved image.",
    implies(has_saved(p), claimed(a, op.claims_of(now.saved(p))), is_ahead(a)),
)
DURABLE_LOOK_AHEAD = Statement(
    "durable-claims-look-ahead",
    "Nor does one in a durable image.",
    implies(is_worker(p), claimed(a, op.claims_of(now.durable(p))), is_ahead(a)),
)
ONE_IS_FIRST = Statement(
    "one-claim-is-first",
    "Among a set of claims and those of some workers, there is one that none of them holds up.",
    implies(
        _in_either(a),
        some(
            CLAIM,
            lambda f: z3.And(
                _in_either(f), every(CLAIM, lambda e: implies(holds_up(e, f), ~_in_either(e)))
            ),
        ),
    ),
    [[claimed(a, S)]],
)
ONLY_CLAIMS_BLOCK = Statement(
    "only-claims-block",
    "With every update delivered and no message left, whatever a view counts is a capability of "
    "some worker's claim.",
    implies(
        DELIVERED,
        z3.Not(_IN_FLIGHT),
        is_worker(q),
        count(now.view(q), x) > 0,
        some(
            Sort.WORKER,
            lambda r: z3.And(is_worker(r), count(op.capabilities(now.claims(r)), x) > 0),
        ),
    ),
)


class Liveness:
    def __init__(self, counting: Conservation, settling: Settling, phases: list[Fact]) -> None:
        system = counting.system
        ahead, _, _ = invariants(
            system,
            Goal(CLAIMS_LOOK_AHEAD, [*LAWS, DURABLE_LOOK_AHEAD], fixing=[p, a]),
            Goal(SAVED_LOOK_AHEAD, [*LAWS, *phases, CLAIMS_LOOK_AHEAD], fixing=[p, a]),
            Goal(DURABLE_LOOK_AHEAD, [*LAWS, *phases, SAVED_LOOK_AHEAD], fixing=[p, a]),
        )
        blockers = follows(
            ONLY_CLAIMS_BLOCK,
            *counting.basics,
            STAMPS_ARE_BORNE,
            settling.views_are_true.fixing(q, x),
            counting.sum_has_a_holder.where({i: WORKERS, x: x}),
        )
        one_more = CLAIMED_IN_UNION.where({A: S, B: now.claims(i)})
        first = by_induction(
            ONE_IS_FIRST, i, ONE_IS_UNHINDERED.fixing(S), one_more, one_more.fixing(a), fixing=[a]
        )

        can_feed, can_receive, can_notify, can_go_on = _about_guards(system)
        on_claims = (CAPABILITIES_ARE_CLAIMED, INPUTS_ARE_INPUTS, HOLDS_UP, *TIME_ORDER)
        self.work_can_go_on = follows(
            can_go_on,
            follows(can_feed, *LAWS),
            follows(can_receive, *LAWS),
            follows(can_notify, *LAWS, *on_claims, ahead, blockers),
            first.where({i: WORKERS, S: op.no_claims()}),
            *LAWS,
        )


def _about_guards(system: System) -> tuple[Statement, Statement, Statement, Statement]:
    start, feed, receive, notify = (rule_of(system, name) for name in CALLBACKS)
    can_feed = Statement(
        "an-open-claim-can-be-used",
        "An open input with a feeding left can be fed, and a vertex that has not started can.",
        implies(
            *(_RUNNING, _FEEDINGS_LEFT, _OWN, ~is_request(a)),
            z3.If(is_fed(claimant(a)), allows(feed, p, claimant(a)), allows(start, p, claimant(a))),
        ),
        [[claimed(a, now.claims(p))]],
    )
    can_receive = Statement(
        "a-message-can-be-received",
        "A channel that holds a message can deliver it.",
        implies(
            _RUNNING,
            lane(now.network(), c) != NOTHING,
            allows(receive, receiver(c), edge_of(c), sender(c)),
        ),
        [[lane(now.network(), c)]],
    )
    can_notify = Statement(
        "the-first-request-can-be-met",
        "When only requests are left, one that none of them holds up can be notified.",
        implies(
            *(_RUNNING, DELIVERED, z3.Not(_IN_FLIGHT), _OWN),
            _each_claim(lambda r, e: z3.And(is_request(e), z3.Not(holds_up(e, a)))),
            allows(notify, p, claimant(a), guarantee(a)),
        ),
        [[claimed(a, now.claims(p))]],
    )
    can_start = some(
        (Sort.WORKER, Sort.STAGE), lambda r, u: z3.And(~is_fed(u), allows(start, r, u))
    )
    can_go_on = Statement(
        "work-can-go-on",
        "Suppose that no worker is down or paused, that every update is delivered, and that each "
        "open input has a feeding left. If any message or claim remains, then a feed, a receive or "
        "a notify is enabled, or a vertex can start.",
        implies(
            *(_RUNNING, DELIVERED, _FEEDINGS_LEFT, z3.Or(_IN_FLIGHT, _CLAIMED)),
            z3.Or(enabled(feed), enabled(receive), enabled(notify), can_start),
        ),
    )
    return can_feed, can_receive, can_notify, can_go_on
