"""The Python reading of the rules: each term is written out as Python, and becomes a function."""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from functools import lru_cache, partial
from types import CodeType
from typing import Any

from pointstamp_model.state import EMPTY, Cell, State
from pointstamp_spec.could_result_in import CouldResultIn
from pointstamp_spec.language.terms import (
    Abbreviation,
    Call,
    Name,
    Quantified,
    Read,
    Rule,
    Term,
    Update,
)

Bindings = dict[Any, Any]
"""The value of each `Name`, by its name, and of each `Abbreviation` that has been needed."""

Evaluator = Callable[[State, Bindings], Any]
Assigner = Callable[[State, Bindings], Iterable[tuple[Cell, Hashable]]]

Scope = dict[str, str]
"""The Python variable of each name that a quantifier or a `for_each` has bound."""


@dataclass(frozen=True)
class CompiledRule:
    rule: Rule
    guards: list[Evaluator]
    contract: list[Evaluator]
    updates: list[Assigner]
    allows: Evaluator
    """All the guards at once."""
    changes: Assigner
    """All the updates at once."""


class Compiler:
    """Compiles terms for one plan and one number of workers.

    >>> from pointstamp_spec import rules
    >>> from pointstamp_spec.plan import Plan
    >>> Compiler(CouldResultIn(Plan({}, {})), workers=2).source(rules.FLUSH.guards[0])
    "nonzero_0(state.cells.get(('unsent', (bindings['worker'], )), empty_1))"
    """

    def __init__(self, order: CouldResultIn, workers: int) -> None:
        self._order = order
        self._globals: dict[str, Any] = {"workers": range(workers)}
        self._names: dict[Hashable, str] = {}

    def rule(self, rule: Rule) -> CompiledRule:
        return CompiledRule(
            rule,
            guards=[self.term(guard) for guard in rule.guards],
            contract=[self.term(guard) for guard in rule.contract],
            updates=[self.update(update) for update in rule.updates],
            allows=self._function(" and ".join(map(self.source, rule.guards)) or "True"),
            changes=self._function(f"[{', '.join(map(self._assignments, rule.updates))}]"),
        )

    def term(self, term: Term) -> Evaluator:
        return self._function(self.source(term))

    def update(self, update: Update) -> Assigner:
        return self._function(f"[{self._assignments(update)}]")

    def source(self, term: Term, scope: Scope | None = None) -> str:
        scope = scope or {}
        match term:
            case Name(name=name):
                return scope.get(name, f"bindings[{name!r}]")
            case Read(sort=sort):
                empty = self._global("empty", sort, EMPTY[sort])
                return f"state.cells.get({self._cell(term, scope)}, {empty})"
            case Call(operator=operator, arguments=arguments):
                meaning = operator.meaning
                meaning = partial(meaning, self._order) if operator.reads_plan else meaning
                function = self._global(operator.name, operator, meaning)
                return f"{function}({', '.join(self.source(each, scope) for each in arguments)})"
            case Abbreviation():
                return self._abbreviation(term, scope)
            case Quantified(universal=universal, bound=bound, domain=domain, body=body):
                inner = _binding(scope, [bound])
                cases = f"for {inner[bound.name]} in {self.source(domain, scope)}"
                return f"{'all' if universal else 'any'}({self.source(body, inner)} {cases})"
        raise TypeError(f"not a term: {term!r}")

    def _abbreviation(self, term: Abbreviation, scope: Scope) -> str:
        definition = self.source(term.definition, scope)
        if definition != self.source(term.definition):
            return definition  # It depends on a bound name, and so has no one value.
        key = self._global("abbreviation", term, term)
        first_time = f"bindings.setdefault({key}, {definition})"
        return f"(bindings[{key}] if {key} in bindings else {first_time})"

    def _assignments(self, update: Update) -> str:
        """Items of a list, each a cell and its new value."""
        scope = _binding({}, update.for_each)
        assignment = f"({self._cell(update.target, scope)}, {self.source(update.value, scope)})"
        if not update.for_each and update.where is None:
            return assignment
        cases = " ".join(f"for {worker} in workers" for worker in scope.values()) or "for _ in [0]"
        condition = "True" if update.where is None else self.source(update.where, scope)
        return f"*[{assignment} {cases} if {condition}]"

    def _cell(self, term: Read, scope: Scope) -> str:
        indices = "".join(f"{self.source(index, scope)}, " for index in term.indices)
        return f"({term.variable.name!r}, ({indices}))"

    def _global(self, hint: str, key: Hashable, value: object) -> str:
        """The name by which the generated code refers to a value."""
        if key not in self._names:
            self._names[key] = f"{hint if hint.isidentifier() else 'value'}_{len(self._names)}"
            self._globals[self._names[key]] = value
        return self._names[key]

    def _function(self, expression: str) -> Evaluator:
        function: Evaluator = eval(_code(f"lambda state, bindings: {expression}"), self._globals)
        return function


def _binding(scope: Scope, names: Iterable[Name]) -> Scope:
    first = len(scope)
    return scope | {name.name: f"bound_{number}" for number, name in enumerate(names, first)}


@lru_cache(maxsize=1024)
def _code(source: str) -> CodeType:
    return compile(source, "<rules>", "eval")
