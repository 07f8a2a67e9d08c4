"""The only code that may call a theorem proved.

`systems` reads rules as steps. `facts` has the rules of inference, and nothing else can make a
`Fact`. Each use of one leaves obligations, which `verdicts` puts to the solver as the SMT-LIB text
that `smtlib` writes. All else in this package is advice: a mistake in a lemma or a hint can only
keep a proof from closing. What must be read with care is the axioms, the theorems' statements, and
the ghosts that those mention.
"""

from pointstamp_proofs.kernel.facts import (
    Fact,
    Goal,
    Lemma,
    Obligation,
    Statement,
    axiom,
    by_induction,
    follows,
    invariants,
    on_each_step,
)
from pointstamp_proofs.kernel.systems import Ghost, KernelError, Step, System, later
from pointstamp_proofs.kernel.verdicts import Result, Status, Theorem, prove

__all__ = [
    "Fact",
    "Ghost",
    "Goal",
    "KernelError",
    "Lemma",
    "Obligation",
    "Result",
    "Statement",
    "Status",
    "Step",
    "System",
    "Theorem",
    "axiom",
    "by_induction",
    "follows",
    "invariants",
    "later",
    "on_each_step",
    "prove",
]
