"""All the theorems, in the order in which to read them."""

from pointstamp_proofs import (
    accumulation,
    brooklet,
    dataflow,
    delivery,
    fencing,
    locking,
    order,
    propagation,
    translation,
    watermarks,
)
from pointstamp_proofs.kernel import Theorem
from pointstamp_spec.rulebook import RULEBOOK, Rulebook


def theorems(rulebook: Rulebook = RULEBOOK) -> list[Theorem]:
    return [
        *order.theorems(),
        *dataflow.theorems(rulebook),
        *propagation.theorems(rulebook),
        *accumulation.theorems(rulebook),
        *fencing.theorems(rulebook),
        *delivery.theorems(rulebook),
        *watermarks.theorems(rulebook),
        *brooklet.theorems(rulebook),
        *locking.theorems(rulebook),
        *translation.theorems(rulebook),
    ]
