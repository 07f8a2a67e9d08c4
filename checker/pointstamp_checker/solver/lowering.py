"""The solver's reading of the rules: each term becomes a value that depends on the state."""

from collections.abc import Mapping
from typing import Any

from pointstamp_checker.solver import parts
from pointstamp_checker.solver.circuit import TRUE, Formula
from pointstamp_checker.solver.footprints import Cell, cases, cell_of
from pointstamp_checker.solver.operators import Operators
from pointstamp_checker.solver.parts import Symbolic
from pointstamp_spec.language.terms import Abbreviation, Call, Name, Quantified, Read, Term, Update

SymbolicState = Mapping[Cell, Symbolic]


class Lowering:
    """Reads terms in one state, with one value for each name."""

    def __init__(
        self,
        operators: Operators,
        state: SymbolicState,
        named: Mapping[str, Any],
        outcome: Mapping[str, Symbolic],
    ) -> None:
        self._operators = operators
        self._state = state
        self._named = named
        self._outcome = outcome
        self._abbreviations: dict[Term, Symbolic] = {}

    def holds(self, term: Term) -> Formula:
        return self._operators.holds(self.value(term))

    def value(self, term: Term) -> Symbolic:
        match term:
            case Name(name=name) if name in self._outcome:
                return self._outcome[name]
            case Name(name=name):
                return parts.constant(term.sort, self._named[name])
            case Read():
                return self._state[cell_of(term, self._named)]
            case Call():
                return self._operators.apply(term.operator, *map(self.value, term.arguments))
            case Abbreviation():
                if term not in self._abbreviations:
                    self._abbreviations[term] = self.value(term.definition)
                return self._abbreviations[term]
            case Quantified():
                return self._operators.truth(self._quantified(term))
        raise TypeError(f"not a term: {term!r}")

    def assignments(self, update: Update, workers: int) -> dict[Cell, Symbolic]:
        """The new values of those cells that the state has."""
        assigned = {}
        for named in cases(update, self._named, workers):
            cell = cell_of(update.target, named)
            if cell in self._state:
                case = self._with(named) if update.for_each else self
                applies = TRUE if update.where is None else case.holds(update.where)
                new, old = case.value(update.value), self._state[cell]
                assigned[cell] = new if applies == TRUE else self._either(cell, applies, new, old)
        return assigned

    def _either(self, cell: Cell, condition: Formula, new: Symbolic, old: Symbolic) -> Symbolic:
        sort, either = cell[0].sort, self._operators.circuit.either
        return {
            key: either(condition, parts.part_of(sort, new, key), parts.part_of(sort, old, key))
            for key in [*old, *new]
        }

    def _quantified(self, term: Quantified) -> Formula:
        circuit = self._operators.circuit
        instances = [
            (is_member, self._with({**self._named, term.bound.name: point}).holds(term.body))
            for point, is_member in self._operators.positive(self.value(term.domain)).items()
        ]
        if term.universal:
            return circuit.all(circuit.implies(*instance) for instance in instances)
        return circuit.any(circuit.both(*instance) for instance in instances)

    def _with(self, named: Mapping[str, Any]) -> "Lowering":
        return Lowering(self._operators, self._state, named, self._outcome)
