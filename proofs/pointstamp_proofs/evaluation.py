"""Z3's formulas on the model's values, which tests the one reading of the rules against the other.

No proof rests on this. Quantifiers range over the finite domains that are given.
"""

import operator
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from functools import cache, partial, reduce
from itertools import product
from math import prod
from random import Random
from typing import Any

import z3

from pointstamp_proofs.kernel import Step, System
from pointstamp_proofs.logic import SYMBOLS, Expression, Formula, Kind, of_kind
from pointstamp_spec.could_result_in import CouldResultIn

Domains = Mapping[str, Sequence[Any]]
"""The values to try, by a variable's short name, or else by the name of its sort in Z3."""

Values = Mapping[str, Callable[..., Any]]
"""A Python function for each of some symbols, by name."""

Code = Callable[["Reading", tuple[Any, ...]], Any]
"""A function of a reading, and of the bound variables with the innermost first."""


class Reading:
    """A value for each symbol. A fixed symbol that is given none has its own meaning."""

    def __init__(self, order: CouldResultIn, domains: Domains, values: Values) -> None:
        self.order = order
        self.domains = domains
        self.values = dict(values)

    def value(self, expression: Expression, *indices: Hashable) -> Any:
        return _compile(expression)(self, indices)

    def given(self, values: Values) -> "Reading":
        return Reading(self.order, self.domains, {**self.values, **values})

    def binding(self, constants: Mapping[Expression, Any]) -> "Reading":
        """This reading, with values for some variables, or for a step's parameters."""
        named = {constant.decl().name(): value for constant, value in constants.items()}
        return self.given({name: partial(_itself, value) for name, value in named.items()})

    def cases(self, formula: Formula, random: Random, limit: int = 200) -> Iterator["Reading"]:
        """A reading for each choice of the formula's variables, or a sample if there are many."""
        names = [symbol.name for symbol in of_kind(Kind.ANY, formula)]
        domains = [self.domain(name, _sort_of(name)) for name in names]
        choices: Iterator[Sequence[Any]] = product(*domains)
        if prod(map(len, domains)) > limit:
            choices = ([random.choice(domain) for domain in domains] for _ in range(limit))
        for choice in choices:
            yield self.given({n: partial(_itself, v) for n, v in zip(names, choice, strict=True)})

    def counterexample(
        self, formula: Formula, random: Random, limit: int = 200
    ) -> dict[str, Any] | None:
        """Values of the formula's variables for which it is false, if any are found."""
        for case in self.cases(formula, random, limit):
            if not case.value(formula):
                return {each.name: case.values[each.name]() for each in of_kind(Kind.ANY, formula)}
        return None

    def after(self, step: Step) -> "Reading":
        """The state that Z3 takes the step to lead to, with its ghosts."""
        changes = step.assignments.items()
        return self.given({part.name: cache(partial(self.value, new)) for part, new in changes})

    def domain(self, name: str, sort: str) -> Sequence[Any]:
        short_name = name.rpartition(".")[2].partition("!")[0]
        return self.domains[short_name] if short_name in self.domains else self.domains[sort]

    def function(self, name: str) -> Callable[..., Any]:
        if name not in self.values:
            symbol = SYMBOLS[name]
            if symbol.meaning is None:
                raise KeyError(f"{name} has no value")
            return partial(symbol.meaning, self.order) if symbol.reads_plan else symbol.meaning
        return self.values[name]


def state_values(system: System, read: Callable[..., Any]) -> Values:
    """The variables of a system, given the `read` of one of the model's states."""
    return {f"{Kind.STATE}.{each.name}": partial(read, each) for each in system.rule_set.variables}


@cache
def _sort_of(name: str) -> str:
    return str(SYMBOLS[name].declaration.range())


def _itself(value: Any) -> Any:
    return value


_ARITHMETIC: dict[int, Callable[..., Any]] = {
    z3.Z3_OP_TRUE: lambda: True,
    z3.Z3_OP_FALSE: lambda: False,
    z3.Z3_OP_NOT: operator.not_,
    z3.Z3_OP_EQ: operator.eq,
    z3.Z3_OP_DISTINCT: lambda *values: len(set(values)) == len(values),
    z3.Z3_OP_LE: operator.le,
    z3.Z3_OP_LT: operator.lt,
    z3.Z3_OP_GE: operator.ge,
    z3.Z3_OP_GT: operator.gt,
    z3.Z3_OP_ADD: lambda *terms: sum(terms),
    z3.Z3_OP_SUB: lambda *terms: reduce(operator.sub, terms),
    z3.Z3_OP_MUL: lambda *factors: prod(factors),
    z3.Z3_OP_UMINUS: operator.neg,
}

_compiled: dict[int, tuple[Code, Expression]] = {}


def _compile(expression: Expression) -> Code:
    if expression.get_id() not in _compiled:
        _compiled[expression.get_id()] = _translate(expression), expression
    return _compiled[expression.get_id()][0]


def _translate(expression: Expression) -> Code:
    if z3.is_var(expression):
        index = z3.get_var_index(expression)
        return lambda reading, bound: bound[index]
    if z3.is_quantifier(expression):
        return _translate_quantifier(expression)
    if z3.is_int_value(expression):
        number = expression.as_long()
        return lambda reading, bound: number

    # The connectives look no further than they must, so a guard protects a partial operator.
    parts = [_compile(child) for child in expression.children()]
    kind, name = expression.decl().kind(), expression.decl().name()
    if kind == z3.Z3_OP_AND:
        return lambda *where: all(part(*where) for part in parts)
    if kind == z3.Z3_OP_OR:
        return lambda *where: any(part(*where) for part in parts)
    if kind == z3.Z3_OP_IMPLIES:
        return lambda *where: not parts[0](*where) or parts[1](*where)
    if kind == z3.Z3_OP_ITE:
        return lambda *where: (parts[1] if parts[0](*where) else parts[2])(*where)
    if kind == z3.Z3_OP_UNINTERPRETED:
        return lambda reading, bound: reading.function(name)(*[p(reading, bound) for p in parts])
    return lambda *where: _ARITHMETIC[kind](*[part(*where) for part in parts])


def _translate_quantifier(formula: Formula) -> Code:
    body, combine = _compile(formula.body()), all if formula.is_forall() else any
    places = reversed(range(formula.num_vars()))
    variables = [(formula.var_name(place), str(formula.var_sort(place))) for place in places]

    def evaluate(reading: Reading, bound: tuple[Any, ...]) -> bool:
        choices = product(*(reading.domain(*variable) for variable in variables))
        return combine(body(reading, (*choice, *bound)) for choice in choices)

    return evaluate
