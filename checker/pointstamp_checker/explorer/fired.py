"""A rule as it fired in one step, with the values of its terms."""

from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass

from pointstamp_model import Step
from pointstamp_model.compile import Bindings, Compiler
from pointstamp_model.state import State
from pointstamp_spec.actions import Action
from pointstamp_spec.language.terms import (
    Abbreviation,
    Call,
    Quantified,
    Read,
    Rule,
    Term,
    Update,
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


def abbreviations(rule: Rule) -> list[Abbreviation]:
    """Each abbreviation in a rule once, after those that its definition uses."""
    return list(dict.fromkeys(t for t in parts_of(terms_of(rule)) if isinstance(t, Abbreviation)))


def parts_of(terms: Iterable[Term]) -> Iterator[Term]:
    """The terms and all within them, each after its own parts."""
    for term in terms:
        match term:
            case Abbreviation(definition=definition):
                yield from parts_of([definition])
            case Read(indices=parts) | Call(arguments=parts):
                yield from parts_of(parts)
            case Quantified(domain=domain, body=body):
                yield from parts_of([domain, body])
        yield term


def terms_of(rule: Rule) -> list[Term]:
    updates = [term for update in rule.updates for term in terms_of_update(update)]
    return [*rule.guards, *rule.contract, *updates]


def terms_of_update(update: Update) -> list[Term]:
    return [update.target, update.value, *([update.where] if update.where else [])]
