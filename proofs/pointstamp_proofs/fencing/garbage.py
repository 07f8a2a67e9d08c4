"""What a run may delete is dead, and stays so however long the run waits.

Each manifest in the chain refers only to objects of the one before, and to objects with later
names. So an object that a confirmed manifest leaves out, and whose name is no later, is dead.
"""

import z3

from pointstamp_proofs.fencing.history import Chain
from pointstamp_proofs.fencing.vocabulary import (
    OBJECT_LAWS,
    author,
    claimed,
    is_later,
    is_trusted,
    listed_in,
    needs,
    newest,
    objects,
    p,
    q,
    refers,
    run_in_name,
    serial,
    serial_in_name,
    uploaded,
    x,
)
from pointstamp_proofs.kernel import Fact, Goal, Statement, System, invariants, later, on_each_step
from pointstamp_proofs.logic import implies

_IS_LIVE = z3.Or(
    listed_in(x, refers(newest)),
    z3.And(listed_in(x, uploaded(p)), serial_in_name(x) > serial(p), p >= author(newest)),
)

OWN_NAMES = Statement(
    "uploads-bear-their-run",
    "The name of each object that a run has put bears that run's number.",
    implies(listed_in(x, uploaded(p)), run_in_name(x) == p),
)
SPARED = Statement(
    "live-objects-are-spared",
    "To a run that has confirmed its manifest, or could, no live object looks like garbage: its "
    "manifest refers to the object, or the object has a later name.",
    implies(is_trusted(q), _IS_LIVE, z3.Or(listed_in(x, needs(q)), is_later(x, q, serial(q)))),
)
KEPT = Statement(
    "live-objects-are-stored",
    "The store has each object of the newest manifest. It also has each that was put for a "
    "checkpoint still to come, by a run that is no older than that manifest's author.",
    implies(_IS_LIVE, listed_in(x, objects)),
)
NOTHING_RECEDES = Statement(
    "claims-and-the-newest-manifest-stay",
    "No step deletes a claim, or makes an older manifest the newest.",
    z3.And(implies(claimed(q), later(claimed(q))), later(newest) >= newest),
)


def deletes_nothing_live(system: System, known: Chain) -> list[Fact]:
    *_, kept = invariants(
        system,
        Goal(OWN_NAMES, OBJECT_LAWS, fixing=[x]),
        Goal(SPARED, [OWN_NAMES, *OBJECT_LAWS, *known], fixing=[x]),
        Goal(KEPT, [SPARED, *OBJECT_LAWS, known.newest, known.bases], fixing=[x]),
    )
    return [kept, known.newest, on_each_step(system, Goal(NOTHING_RECEDES))]
