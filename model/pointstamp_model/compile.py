"""The Python reading of the rules: each term becomes a function."""

from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

from pointstamp_model.state import Cell, State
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
Assigner = Callable[[State, Bindings], Iterator[tuple[Cell, Hashable]]]


@dataclass(frozen=True)
class CompiledRule:
    rule: Rule
    guards: list[Evaluator]
    contract: list[Evaluator]
    updates: list[Assigner]


class Compiler:
    """Compiles terms for one plan and one number of workers."""

    def __init__(self, order: CouldResultIn, workers: int) -> None:
        self._order = order
        self._workers = workers

    def rule(self, rule: Rule) -> CompiledRule:
        return CompiledRule(
            rule,
            guards=[self.term(guard) for guard in rule.guards],
            contract=[self.term(guard) for guard in rule.contract],
            updates=[self.update(update) for update in rule.updates],
        )

    def term(self, term: Term) -> Evaluator:
        match term:
            case Name(name=name):
                return lambda state, bindings: bindings[name]
            case Read():
                return self._read(term)
            case Call():
                return self._call(term)
            case Abbreviation():
                return self._abbreviation(term)
            case Quantified():
                return self._quantified(term)
        raise TypeError(f"not a term: {term!r}")

    def update(self, update: Update) -> Assigner:
        indices = [self.term(index) for index in update.target.indices]
        value = self.term(update.value)
        where = self.term(update.where) if update.where else None

        def assign(state: State, bindings: Bindings) -> Iterator[tuple[Cell, Hashable]]:
            for case in self._cases(update.for_each, bindings):
                if where is None or where(state, case):
                    at = tuple(index(state, case) for index in indices)
                    yield (update.target.variable.name, at), value(state, case)

        return assign

    def _cases(self, for_each: tuple[Name, ...], bindings: Bindings) -> list[Bindings]:
        cases = [bindings]
        for bound in for_each:
            workers = range(self._workers)
            cases = [{**case, bound.name: worker} for case in cases for worker in workers]
        return cases

    def _read(self, term: Read) -> Evaluator:
        indices = [self.term(index) for index in term.indices]
        return lambda state, bindings: state.read(
            term.variable, *[index(state, bindings) for index in indices]
        )

    def _call(self, term: Call) -> Evaluator:
        meaning = term.operator.meaning
        if term.operator.reads_plan:
            meaning = partial(meaning, self._order)
        arguments = [self.term(argument) for argument in term.arguments]
        return lambda state, bindings: meaning(
            *[argument(state, bindings) for argument in arguments]
        )

    def _abbreviation(self, term: Abbreviation) -> Evaluator:
        definition = self.term(term.definition)

        def once(state: State, bindings: Bindings) -> Any:
            if term not in bindings:
                bindings[term] = definition(state, bindings)
            return bindings[term]

        return once

    def _quantified(self, term: Quantified) -> Evaluator:
        quantifier = all if term.universal else any
        domain, body = self.term(term.domain), self.term(term.body)
        return lambda state, bindings: quantifier(
            body(state, {**bindings, term.bound.name: point}) for point in domain(state, bindings)
        )
