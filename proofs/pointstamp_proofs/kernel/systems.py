"""A rule set as a transition system. A step is some guards, and a substitution for the state."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import z3

from pointstamp_proofs.logic import SYMBOLS, Expression, Formula, Kind, Symbol, of_kind
from pointstamp_proofs.lower import Readings, lower, parameter, state_symbol
from pointstamp_spec.language.terms import Name, Rule, Sort, Update, Variable
from pointstamp_spec.rulebook import RuleSet


class KernelError(Exception):
    """A proof asked for something that the logic does not allow."""


@dataclass(frozen=True, eq=False)
class Step:
    name: str
    guards: tuple[Formula, ...] = ()
    """All that the step assumes: its parameters' ranges, its guards and its contract."""
    assignments: Mapping[Symbol, Expression] = field(default_factory=dict)
    """The new value of each part of the state that changes. ``Var(i)`` is its index number i."""

    def after(self, expression: Expression) -> Expression:
        """An expression's value after the step, in terms of the state before it."""
        return _substitute(expression, self.assignments)

    def across(self, formula: Formula) -> Formula:
        """A formula about a state and the next, in terms of the first."""
        twins = {twin: _twin(twin, Kind.STATE) for twin in of_kind(Kind.NEXT, formula)}
        values = {twin: self.assignments.get(now, _applied(now)) for twin, now in twins.items()}
        return _substitute(formula, values)

    def assigning(self, symbol: Symbol, value: Callable[..., Expression | None]) -> "Step":
        """This step, with a part of the state set to a function of its indices, unless None."""
        indices = [z3.Const(f"index!{i}", sort) for i, sort in enumerate(symbol.domain)]
        body = value(*indices)
        if body is None:
            return self
        body = symbol.declaration.range().cast(body)
        if of_kind(Kind.ANY, body) or of_kind(Kind.NEXT, body):
            raise KernelError(f"{symbol.name} must be set from the state and the step alone")
        places = [(index, z3.Var(i, index.sort())) for i, index in enumerate(indices)]
        return replace(self, assignments={**self.assignments, symbol: z3.substitute(body, *places)})


@dataclass(frozen=True, eq=False)
class Ghost:
    """State that only the proofs keep. It has no say in what a step does, or when."""

    symbol: Symbol
    initially: Callable[..., Expression]
    """By indices: its first value, in terms of the first state."""
    update: Callable[..., Expression | None]
    """By step and indices: its next value, or None to keep it. The step has set earlier ghosts."""


class System:
    """The runs of a rule set.

    A run begins with each variable at its value in `begins`, by variable or else by sort, or at
    any value if it has none there. The rule set's initial assignments follow. `ranges` says which
    values a rule's parameter takes, and `readings` which operators Z3 knows by itself.
    """

    def __init__(
        self,
        rule_set: RuleSet,
        begins: Mapping[Variable | Sort, Expression],
        ghosts: Sequence[Ghost] = (),
        readings: Readings | None = None,
        ranges: Callable[[Rule, Name, Expression], Iterable[Formula]] = lambda *_: (),
    ) -> None:
        self.rule_set = rule_set
        self.ghosts = tuple(ghosts)
        self._readings = readings or {}
        self._ranges = ranges
        real = {state_symbol(variable) for variable in rule_set.variables}
        if any(ghost.symbol in real or ghost.symbol.kind is not Kind.STATE for ghost in ghosts):
            raise KernelError("a ghost must be a part of the state that no rule has")
        self.initial = self._initial(begins)
        self.steps = {rule.name: self._haunted(self.step_of(rule)) for rule in rule_set.rules}

    def step_of(self, rule: Rule) -> Step:
        """A rule's step, without the ghosts."""
        ranges = [f for name in rule.parameters for f in self._ranges(rule, name, parameter(name))]
        guards = [lower(guard, {}, self._readings) for guard in (*rule.guards, *rule.contract)]
        step = Step(rule.name, (*ranges, *guards))
        for update in rule.updates:
            symbol = state_symbol(update.target.variable)
            step = step.assigning(symbol, partial(self._updated, update, step, Step("unchanged")))
        return step

    def _initial(self, begins: Mapping[Variable | Sort, Expression]) -> Step:
        step = Step("initially")
        for variable in self.rule_set.variables:
            value = begins.get(variable, begins.get(variable.sort))
            step = step.assigning(state_symbol(variable), lambda *_, value=value: value)
        for update in self.rule_set.initially:
            names = tuple(index for index in update.target.indices if isinstance(index, Name))
            everywhere = partial(self._updated, replace(update, for_each=names), step, step)
            step = step.assigning(state_symbol(update.target.variable), everywhere)
        for ghost in self.ghosts:
            step = step.assigning(ghost.symbol, partial(_first_value, ghost, step))
        return step

    def _updated(
        self, update: Update, so_far: Step, reads: Step, *indices: Expression
    ) -> Expression:
        """A cell's value after one more update, whose terms read the state that `reads` leaves."""
        pairs = list(zip(update.target.indices, indices, strict=True))
        each = {name.name for name in update.for_each}
        bound = {t.name: index for t, index in pairs if isinstance(t, Name) and t.name in each}
        if each != set(bound):
            raise KernelError(f"a for_each name is no index of {update.target.variable.name}")

        def read(term: Expression) -> Expression:
            return reads.after(lower(term, bound, self._readings))

        conditions = [index == read(term) for term, index in pairs if not read(term).eq(index)]
        conditions += [read(update.where)] if update.where is not None else []
        if not conditions:
            return read(update.value)
        otherwise = so_far.after(state_symbol(update.target.variable)(*indices))
        return z3.If(z3.And(conditions), read(update.value), otherwise)

    def _haunted(self, step: Step) -> Step:
        for ghost in self.ghosts:
            step = step.assigning(ghost.symbol, partial(ghost.update, step))
        return step


def later(expression: Expression) -> Expression:
    """An expression's value in the next state, for a statement about steps."""
    parts = of_kind(Kind.STATE, expression)
    return _substitute(expression, {part: _applied(_twin(part, Kind.NEXT)) for part in parts})


def _first_value(ghost: Ghost, step: Step, *indices: Expression) -> Expression:
    return step.after(ghost.symbol.declaration.range().cast(ghost.initially(*indices)))


def _twin(symbol: Symbol, kind: Kind) -> Symbol:
    return SYMBOLS[kind + symbol.name.removeprefix(symbol.kind)]


def _applied(symbol: Symbol) -> Expression:
    return symbol(*(z3.Var(number, sort) for number, sort in enumerate(symbol.domain)))


def _substitute(expression: Expression, values: Mapping[Symbol, Expression]) -> Expression:
    """Replace all the functions at once."""
    mentioned = of_kind(Kind.STATE, expression) + of_kind(Kind.NEXT, expression)
    pairs = [(symbol.declaration, values[symbol]) for symbol in mentioned if symbol in values]
    return z3.substitute_funs(expression, *pairs) if pairs else expression
