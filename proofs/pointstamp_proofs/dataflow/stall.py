"""No stall: once every update is delivered, outstanding work can always go on.

A message can be received, and an open input fed. What remains is notifications, which may wait for
each other. But waiting is a strict order, since every cycle advances time, so one waits for none.
"""

from collections.abc import Callable

import z3

from pointstamp_proofs.dataflow.conservation import Conservation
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
from pointstamp_proofs.dataflow.sums import true_counts, unheard_below
from pointstamp_proofs.dataflow.system import ranges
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
from pointstamp_proofs.logic import Expression, Formula, every, implies, some, variables, z3_sort
from pointstamp_proofs.lower import count, lower
from pointstamp_spec.language.terms import Rule, Sort


def allows(rule: Rule, *values: Expression) -> Formula:
    """The rule's guards hold for these values of its parameters."""
    pairs = list(zip(rule.parameters, values, strict=True))
    within = [each for name, value in pairs for each in ranges(rule, name, value)]
    bound = {name.name: value for name, value in pairs}
    return z3.And(*within, *(lower(guard, bound, {}) for guard in rule.guards))


def enabled(rule: Rule) -> Formula:
    values = [z3.Const(f"{name.symbol}!rule", z3_sort(name.sort)) for name in rule.parameters]
    return z3.Exists(values, allows(rule, *values))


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
_DELIVERED = every(
    Sort.WORKER,
    lambda r, s: implies(
        is_worker(r, s),
        z3.And(z3.Not(op.nonzero(now.unsent(r))), z3.Not(op.nonempty(now.announced(r, s)))),
    ),
)
_RUNNING = z3.And(LIVE, op.nobody(now.paused()))
_OWN = z3.And(is_worker(p), claimed(a, now.claims(p)))
_IN_FLIGHT = some(Sort.CHANNEL, lambda c: lane(now.network(), c) != NOTHING)
_CLAIMED = some(CLAIM, lambda a: _claimed_below(WORKERS, a))
_FEEDINGS_LEFT = _each_claim(
    lambda r, a: z3.Or(is_request(a), op.unfinished(now.script(r), claimant(a)))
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
NOTHING_UNHEARD = Statement(
    "nothing-unheard",
    "With every update delivered, the sums of unheard changes are zero.",
    implies(_DELIVERED, is_worker(q), i >= 0, i <= WORKERS, count(unheard_below(q, i), x) == 0),
)
VIEWS_ARE_TRUE = Statement(
    "delivered-views-are-true",
    "With every update delivered, each view is the true count.",
    implies(_DELIVERED, is_worker(q), count(now.view(q), x) == count(true_counts(), x)),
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
        _DELIVERED,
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
    def __init__(self, counting: Conservation, phases: list[Fact]) -> None:
        system = counting.system
        ahead, _, _ = invariants(
            system,
            Goal(CLAIMS_LOOK_AHEAD, [*LAWS, DURABLE_LOOK_AHEAD], fixing=[p, a]),
            Goal(SAVED_LOOK_AHEAD, [*LAWS, *phases, CLAIMS_LOOK_AHEAD], fixing=[p, a]),
            Goal(DURABLE_LOOK_AHEAD, [*LAWS, *phases, SAVED_LOOK_AHEAD], fixing=[p, a]),
        )
        unheard = by_induction(NOTHING_UNHEARD, i, *LAWS, *counting.unheard_sums, fixing=[q, x])
        self.views_are_true = follows(
            VIEWS_ARE_TRUE, *LAWS, counting.conserved.fixing(q, x), unheard.where({i: WORKERS})
        )
        blockers = follows(
            ONLY_CLAIMS_BLOCK,
            *counting.basics,
            STAMPS_ARE_BORNE,
            self.views_are_true.fixing(q, x),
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
    rules = {rule.name: rule for rule in system.rule_set.rules}
    feed, receive, notify = rules["feed"], rules["receive"], rules["notify"]
    can_feed = Statement(
        "an-open-input-can-be-fed",
        "An open input with a feeding left can be fed.",
        implies(_RUNNING, _FEEDINGS_LEFT, _OWN, ~is_request(a), allows(feed, p, claimant(a))),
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
            *(_RUNNING, _DELIVERED, z3.Not(_IN_FLIGHT), _OWN),
            _each_claim(lambda r, e: z3.And(is_request(e), z3.Not(holds_up(e, a)))),
            allows(notify, p, claimant(a), guarantee(a)),
        ),
        [[claimed(a, now.claims(p))]],
    )
    can_go_on = Statement(
        "work-can-go-on",
        "Suppose that no worker is down or paused, that every update is delivered, and that each "
        "open input has a feeding left. If any message or claim remains, then a feed, a receive or "
        "a notify is enabled.",
        implies(
            *(_RUNNING, _DELIVERED, _FEEDINGS_LEFT, z3.Or(_IN_FLIGHT, _CLAIMED)),
            z3.Or(enabled(feed), enabled(receive), enabled(notify)),
        ),
    )
    return can_feed, can_receive, can_notify, can_go_on
