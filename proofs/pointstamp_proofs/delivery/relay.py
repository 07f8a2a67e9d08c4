"""A production's way from upstream to its collection. Each result is the next rule's condition.

The one fork is at `accept`: an id that does not meet its condition is in the table or under the
horizon already, which is what `secure` needs.
"""

import z3

from pointstamp_proofs.delivery.vocabulary import (
    acks,
    effects,
    horizon,
    i,
    ident,
    issued,
    outbox,
    promised,
    safe_effects,
    safe_horizon,
    safe_table,
    sealed,
    table,
    vouched,
    weak,
    wire,
    x,
)
from pointstamp_proofs.duties import Duty, done
from pointstamp_proofs.kernel import Fact, System, later
from pointstamp_proofs.logic import TRUE, implies
from pointstamp_proofs.lower import parameter
from pointstamp_spec import delivery

u, n = parameter(delivery.u), parameter(delivery.n)

DUTIES = (
    Duty(
        "produce",
        "for a record that the sender's state does not include",
        ident(u) == 0,
        "The record has the next id, which is in the outbox.",
        z3.And(later(ident(u)) == issued + 1, later(z3.And(ident(u) == issued, outbox(issued)))),
    ),
    Duty("seal", "always", TRUE, "The commit covers every id.", later(sealed) == issued),
    Duty(
        "send",
        "for a production in the outbox that is committed, or weak",
        z3.And(outbox(ident(u)), z3.Or(weak, ident(u) <= sealed)),
        "The production is on its way.",
        later(wire(ident(u), u)),
    ),
    Duty(
        "accept",
        "for a copy whose id is above the horizon and not in the table, whatever the filter says",
        z3.And(wire(n, u), n > horizon, z3.Not(table(n))),
        "The record is applied once more, and its id is in the table.",
        z3.And(later(effects(u)) == effects(u) + 1, later(table(n))),
    ),
    Duty(
        "secure",
        "always",
        TRUE,
        "The commit has the state, and covers each id in the table or under the horizon.",
        z3.And(
            later(safe_effects(x)) == effects(x),
            implies(z3.Or(table(i), i <= horizon), later(z3.Or(safe_table(i), i <= safe_horizon))),
        ),
    ),
    Duty(
        "acknowledge",
        "for an id that the receiver's commit covers",
        z3.Or(safe_table(n), n <= safe_horizon),
        "The acknowledgement is on its way.",
        later(acks(n)),
    ),
    Duty(
        "forget",
        "for an acknowledgement that is on its way",
        acks(n),
        "The production has left the outbox.",
        later(z3.Not(outbox(n))),
    ),
    Duty(
        "vouch",
        "for a record whose production is committed, or has left the outbox",
        z3.And(ident(u) > 0, z3.Or(ident(u) <= sealed, z3.Not(outbox(ident(u))))),
        "Upstream has been told.",
        later(vouched(u)),
    ),
    Duty(
        "promise",
        "if the id after the floor has been given, and has left the outbox",
        z3.And(promised < issued, z3.Not(outbox(promised + 1))),
        "The floor rises by one.",
        later(promised) == promised + 1,
    ),
    Duty(
        "collect",
        "for a promised floor above the horizon",
        z3.And(horizon < n, n <= promised),
        "The horizon is at the floor, and the table has no id up to there.",
        z3.And(later(horizon) == n, implies(i <= n, later(z3.Not(table(i))))),
    ),
)


def never_stalls(system: System) -> list[Fact]:
    return done(system, DUTIES, [])
