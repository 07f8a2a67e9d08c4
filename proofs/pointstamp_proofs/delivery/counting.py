"""How often the receiver's state includes a record: at least once, and at most once."""

from collections.abc import Sequence

import z3

from pointstamp_proofs.delivery.vocabulary import (
    acks,
    effects,
    horizon,
    ident,
    kept,
    lenient,
    outbox,
    promised,
    safe_effects,
    safe_horizon,
    safe_table,
    sealed,
    table,
    vouched,
    weak,
    x,
)
from pointstamp_proofs.kernel import (
    Fact,
    Goal,
    Statement,
    System,
    follows,
    invariants,
    later,
    on_each_step,
)
from pointstamp_proofs.logic import implies

_id = ident(x)
_IS_EXACT = z3.And(z3.Not(weak), z3.Not(lenient))
_IS_SEALED = z3.And(_id > 0, _id <= sealed)
_IS_DONE_WITH = z3.And(_id > 0, z3.Or(acks(_id), z3.Not(outbox(_id)), _id <= promised))

NOTED = Statement(
    "a-noted-id-was-applied",
    "A record whose id is in the table is in the state, and likewise for what is committed. The "
    "state includes all that the committed state does.",
    z3.And(
        safe_effects(x) >= 0,
        safe_effects(x) <= effects(x),
        implies(_id > 0, table(_id), effects(x) >= 1),
        implies(_id > 0, safe_table(_id), safe_effects(x) >= 1),
    ),
)
SETTLED = Statement(
    "a-forgotten-production-is-committed",
    "The receiver's committed state includes each production that has been acknowledged, is under "
    "the floor, or has left the outbox or the committed outbox.",
    implies(z3.Or(_IS_DONE_WITH, z3.And(_IS_SEALED, z3.Not(kept(_id)))), safe_effects(x) >= 1),
)
VOUCHED = Statement(
    "a-vouched-record-is-safe",
    "A record that upstream may forget is in the receiver's committed state, or its production is "
    "in the sender's outbox, and in the committed one.",
    implies(vouched(x), z3.Or(safe_effects(x) >= 1, z3.And(_IS_SEALED, outbox(_id), kept(_id)))),
)
STAYS = Statement(
    "committed-effects-stay",
    "No step takes a record out of the receiver's committed state, or withdraws an "
    "acknowledgement from upstream.",
    z3.And(later(safe_effects(x)) >= safe_effects(x), implies(vouched(x), later(vouched(x)))),
)

ONLY_SEALED = Statement(
    "only-committed-productions-apply",
    "With strong productions, the receiver's state includes only what the sender has committed.",
    implies(z3.Not(weak), effects(x) > 0, _IS_SEALED),
)
COUNTED = Statement(
    "the-table-counts-the-effects",
    "With strong productions and the table, a record is in the state once if its id is in the "
    "table or under the horizon, and otherwise not at all. Likewise for what is committed.",
    implies(
        _IS_EXACT,
        z3.And(
            effects(x) == z3.If(z3.And(_id > 0, z3.Or(table(_id), _id <= horizon)), 1, 0),
            safe_effects(x)
            == z3.If(z3.And(_id > 0, z3.Or(safe_table(_id), _id <= safe_horizon)), 1, 0),
        ),
    ),
)
AT_MOST_ONCE = Statement(
    "no-production-applies-twice",
    "With strong productions and the table, neither the receiver's state nor its committed state "
    "includes a record twice.",
    implies(_IS_EXACT, z3.And(effects(x) <= 1, safe_effects(x) <= 1)),
)
ONCE = Statement(
    "an-acknowledged-production-applied-once",
    "With strong productions and the table, a production that has been acknowledged, is under the "
    "floor or has left the outbox is exactly once in the receiver's state, and in its committed "
    "state.",
    implies(_IS_EXACT, _IS_DONE_WITH, z3.And(effects(x) == 1, safe_effects(x) == 1)),
)


def nothing_is_lost(system: System, known: Sequence[Fact]) -> list[Fact]:
    noted, settled, safe = invariants(
        system,
        Goal(NOTED, known, fixing=[x]),
        Goal(SETTLED, [NOTED, *known], fixing=[x]),
        Goal(VOUCHED, [NOTED, SETTLED, *known], fixing=[x]),
    )
    return [safe, settled, noted, on_each_step(system, Goal(STAYS, [noted]))]


def exactly_once(system: System, known: Sequence[Fact]) -> list[Fact]:
    held = [fact for fact in known if not fact.needs_step]
    only_sealed, counted = invariants(
        system, Goal(ONLY_SEALED, held, fixing=[x]), Goal(COUNTED, held, fixing=[x])
    )
    return [follows(AT_MOST_ONCE, counted), only_sealed, follows(ONCE, counted, *held)]
