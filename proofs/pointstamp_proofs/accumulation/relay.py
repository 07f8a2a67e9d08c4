"""An announcement's way to another node. Nothing in the rules can hold it up."""

import z3

from pointstamp_proofs.accumulation.journal import (
    ACTOR,
    DESTINATION,
    ORIGIN,
    SENDER,
    Known,
    crossing,
    direct,
    inbound,
    passed,
)
from pointstamp_proofs.dataflow.vocabulary import op
from pointstamp_proofs.kernel import Fact, Statement, System, follows
from pointstamp_proofs.logic import TRUE, implies

_WAITING = {
    "overhear": ("an announcement of a neighbour waits", op.nonempty(direct(SENDER, ACTOR))),
    "accumulate": ("an announcement waits to be added", op.nonempty(inbound(SENDER))),
    "dispatch": ("an accumulator chooses", TRUE),
    "forward": ("a sum is on its way", op.nonempty(crossing(ORIGIN, DESTINATION))),
    "digest": ("a sum has been passed on", op.nonempty(passed(ORIGIN, ACTOR))),
}


def never_stalls(system: System, known: Known) -> list[Fact]:
    """A rule without guards needs no such part, until a changed rulebook gives it one."""
    return [
        follows(
            Statement(
                f"{rule}-is-enabled",
                f"The rule `{rule}` is enabled whenever {when}.",
                implies(condition, z3.And(guards)),
            ),
            *known.facts,
        )
        for rule, (when, condition) in _WAITING.items()
        if (guards := system.steps[rule].guards)
    ]
