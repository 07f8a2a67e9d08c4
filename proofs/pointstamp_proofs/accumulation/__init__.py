"""Accumulation refines `flush` and `learn`, for any number of workers on any nodes.

`queues` has the axioms. `journal` has the ghosts, which record the order in which each accumulator
adds announcements, and shows that every sum is a stretch of that order. `refinement` reads each
step as steps of `flush` and `learn`, as the rulebook has those. `relay` shows that what is queued
can always go on.
"""

from pointstamp_proofs.accumulation import journal, refinement, relay
from pointstamp_proofs.accumulation.world import WORLD
from pointstamp_proofs.kernel import Theorem
from pointstamp_spec.rulebook import Rulebook


def theorems(rulebook: Rulebook) -> list[Theorem]:
    system = journal.system_of(rulebook)
    known = journal.invariants_of(system)
    return [
        Theorem(
            "accumulation-refines-flush-and-learn",
            "However workers are placed on nodes, and whenever sums are sent, each step of "
            "accumulation is one `flush`, one `learn`, several of `learn` in a row, or no step at "
            "all. What is queued can always go on, and a sum can always be sent. Once the queues "
            "are empty, a worker lacks nothing but the sums that other nodes hold.",
            [
                *refinement.refines(system, rulebook, known),
                *journal.nothing_is_lost(known),
                *relay.never_stalls(system, known),
            ],
            WORLD,
        )
    ]
