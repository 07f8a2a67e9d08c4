"""A rule as it fired in one step, with the values of its terms."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass

from pointstamp_checker.typesetting.latex import abbreviations, parts_of
from pointstamp_model import Step
from pointstamp_model.compile import Bindings, Compiler
from pointstamp_model.state import State
from pointstamp_spec.actions import Action
from pointstamp_spec.language.terms import (
    Quantified,
    Read,
    Rule,
    Term,
    Variable,
)

Cell = tuple[Variable, tuple[Hashable, ...]]


@dataclass(frozen=True)
class Fired:
    rule: Rule
    variables: tuple[Variable, ...]
    compiler: Compiler
    before: State
    bindings: Bindings
    after: State

    def value(self, term: Term) -> Hashable:
        value: Hashable = self.compiler.term(term)(self.before, self.bindings)
        return value

    def named_values(self) -> list[tuple[Term, Hashable]]:
        """Its parameters, its outcome and its abbreviations."""
        terms = [*self.rule.parameters, *self.rule.outcome, *abbreviations(self.rule)]
        return [(term, self.value(term)) for term in terms]

    def changed(self) -> list[Cell]:
        return changed_cells(self.variables, self.before, self.after)

    def consulted(self) -> list[Cell]:
        """The cells that its guards read, and that it leaves as they are."""
        terms = list(parts_of(self.rule.guards))
        bound = {term.bound for term in terms if isinstance(term, Quantified)}
        reads = [t for t in terms if isinstance(t, Read) and bound.isdisjoint(parts_of([t]))]
        cells = [(read.variable, tuple(map(self.value, read.indices))) for read in reads]
        changed = self.changed()
        return [cell for cell in dict.fromkeys(cells) if cell not in changed]


def bindings_of(rule: Rule, action: Action, step: Step) -> Bindings:
    bindings = {each.name: getattr(action, each.name) for each in rule.parameters}
    return bindings | {each.name: getattr(step, each.name) for each in rule.outcome}


def changed_cells(variables: Iterable[Variable], before: State, after: State) -> list[Cell]:
    old, new = before.cells, after.cells
    cells = sorted(cell for cell in old | new if old.get(cell) != new.get(cell))
    return [(each, at) for each in variables for name, at in cells if name == each.name]
