"""Two ways to write down a law."""

from pointstamp_proofs.kernel import Fact, Statement, axiom
from pointstamp_proofs.logic import Expression, Formula, implies


def law(name: str, prose: str, formula: Formula, *triggers: list[Expression]) -> Fact:
    return axiom(Statement(name, prose, formula, triggers))


def equation(
    name: str, prose: str, left: Expression, right: Expression, given: Formula | None = None
) -> Fact:
    """A law that applies wherever its left side occurs."""
    equal = left == right
    return law(name, prose, equal if given is None else implies(given, equal), [left])
