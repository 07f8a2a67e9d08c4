"""An id that has left the sender is never given again, so it means one record wherever it is."""

import z3

from pointstamp_proofs.delivery.vocabulary import (
    acks,
    horizon,
    i,
    ident,
    issued,
    kept,
    maybe,
    outbox,
    promised,
    safe_horizon,
    safe_table,
    sealed,
    table,
    weak,
    wire,
    x,
    y,
)
from pointstamp_proofs.kernel import Fact, Goal, Statement, System, invariants
from pointstamp_proofs.logic import implies

_spent = z3.If(weak, issued, sealed)
"""The last id that no crash makes the sender give again."""

FLOORS = Statement(
    "floors-trail-the-spent-ids",
    "The committed horizon, the horizon and the promised floor rise in that order, and no crash "
    "makes the sender give an id up to there again.",
    z3.And(
        sealed >= 0,
        sealed <= issued,
        safe_horizon >= 0,
        safe_horizon <= horizon,
        horizon <= promised,
        promised <= _spent,
    ),
)
DISTINCT = Statement(
    "records-have-different-ids",
    "A record's id has been given, and to no other record.",
    z3.And(ident(x) >= 0, ident(x) <= issued, implies(ident(x) > 0, ident(x) == ident(y), x == y)),
)
OUTBOX = Statement(
    "the-outbox-has-given-ids",
    "The outbox has only ids that were given, and each that could not be sent yet. Those that a "
    "commit covers are in the committed outbox, which has no others.",
    z3.And(
        implies(outbox(i), z3.And(i >= 1, i <= issued)),
        implies(i > _spent, i <= issued, outbox(i)),
        implies(outbox(i), i <= sealed, kept(i)),
        implies(kept(i), z3.And(i >= 1, i <= sealed)),
    ),
)
WIRE = Statement(
    "a-copy-bears-its-own-id",
    "The id on a copy is spent, and is no other record's. A strong production keeps its id.",
    implies(
        wire(i, x),
        z3.And(i >= 1, i <= _spent, implies(ident(y) == i, y == x), z3.Or(weak, ident(x) == i)),
    ),
)
SPENT = Statement(
    "the-receiver-knows-spent-ids",
    "Each id in a table or on an acknowledgement is spent.",
    implies(z3.Or(table(i), safe_table(i), acks(i)), i <= _spent),
)
FILTER = Statement(
    "the-filter-never-denies-an-id",
    "The filter says maybe of each id in the table, also after a crash.",
    implies(table(i), maybe(i)),
)


def invariants_of_ids(system: System) -> list[Fact]:
    statements = (FLOORS, DISTINCT, OUTBOX, WIRE, SPENT)
    goals = [Goal(each, statements) for each in statements]
    return invariants(system, *goals, Goal(FILTER))
