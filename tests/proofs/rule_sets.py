"""What the tests of the smaller rule sets' proofs share."""

import z3

from pointstamp_proofs.kernel import smtlib
from pointstamp_proofs.kernel.verdicts import is_unsatisfiable
from pointstamp_proofs.lower import parameter
from pointstamp_spec.rulebook import RULEBOOK


def bound(reading, firing):
    names = map(parameter, RULEBOOK[firing.rule].parameters)
    return reading.binding(dict(zip(names, firing.arguments, strict=True)))


def check(name, formula, reading, random, met, limit=40):
    for case in reading.cases(formula, random, limit):
        assert case.value(formula), name
        met[name] += not z3.is_implies(formula) or case.value(formula.arg(0))


def has_open_obligation(theorems, rule, effort):
    """Whether an obligation of the rule's own does not close."""
    own = {
        each
        for theorem in theorems
        for each in theorem.obligations
        if each.name.endswith(f": {rule}") or each.name.startswith(f"{rule}-is-enabled")
    }
    queries = map(smtlib.counterexample, sorted(own, key=lambda each: each.name))
    return not all(is_unsatisfiable(query, effort=effort) for query in queries)
