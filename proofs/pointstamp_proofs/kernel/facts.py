"""The rules of inference. Each makes a fact, and notes what a solver must still confirm.

A fact holds for all values of its variables. If it belongs to a system, it holds in each state that
the system can reach, and otherwise in any state.
"""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import InitVar, dataclass, field
from functools import cache

import z3

from pointstamp_proofs.kernel.systems import KernelError, Step, System
from pointstamp_proofs.logic import (
    TRUE,
    Expression,
    Formula,
    Kind,
    Symbol,
    implies,
    of_kind,
    symbols_in,
)


@dataclass(frozen=True, eq=False)
class Statement:
    name: str
    prose: str
    formula: Formula
    triggers: Sequence[Sequence[Expression]] = ()
    """Advice: use the statement wherever all the terms of one of these occur, and only there."""


@dataclass(frozen=True, eq=False)
class Obligation:
    """The hypotheses imply the goal."""

    name: str
    hypotheses: tuple[Formula, ...]
    goal: Formula
    uses: tuple["Lemma", ...]


@dataclass(frozen=True, eq=False)
class Lemma:
    """A statement, and how it was arrived at."""

    statement: Statement
    method: str
    """One of: axiom, consequence, induction, invariant, step."""
    system: System | None
    steps: tuple[str, ...] = ()
    """The rules that it is about, if it is about steps."""
    _obligations: list[Obligation] = field(default_factory=list, init=False, repr=False)

    @property
    def obligations(self) -> tuple[Obligation, ...]:
        return tuple(self._obligations)

    @property
    def uses(self) -> list["Lemma"]:
        found = (lemma for obligation in self.obligations for lemma in obligation.uses)
        return [lemma for lemma in dict.fromkeys(found) if lemma is not self]


_SEAL = object()


@dataclass(frozen=True, eq=False)
class Fact:
    """A lemma, or an instance of one. Only this module makes them."""

    lemma: Lemma
    formula: Formula
    fixed: frozenset[Symbol]
    """Advice: the variables that are to mean what they do in the goal, and not any value."""
    needs_step: bool
    """Whether it is about steps, and cannot be used until `after` has said which."""
    seal: InitVar[object]

    def __post_init__(self, seal: object) -> None:
        if seal is not _SEAL:
            raise KernelError("only a rule of inference makes a fact")

    def where(self, values: Mapping[Expression, Expression]) -> "Fact":
        """The instance with these values for some of its variables."""
        pairs = [(variable, variable.sort().cast(value)) for variable, value in values.items()]
        _require_variables(values)
        fixed = {symbol for _, value in pairs for symbol in of_kind(Kind.ANY, value)}
        instance = z3.substitute(self.formula, *pairs)
        return Fact(self.lemma, instance, self.fixed | fixed, self.needs_step, _SEAL)

    def fixing(self, *variables: Expression) -> "Fact":
        """The instance in which these variables are the goal's."""
        return self.where({variable: variable for variable in variables})

    def after(self, step: Step) -> "Fact":
        """The fact in the state after a step, or across the step if it is about steps."""
        system = self.lemma.system
        if system and step is not system.initial and system.steps.get(step.name) is not step:
            raise KernelError(
                f"{step.name} is no step of the system of {self.lemma.statement.name}"
            )
        if self.needs_step:
            if step.name not in self.lemma.steps:
                raise KernelError(f"{self.lemma.statement.name} says nothing of {step.name}")
            moved = step.across(self.formula)
        else:
            moved = step.after(self.formula)
        return Fact(self.lemma, implies(TRUE, *step.guards, moved), self.fixed, False, _SEAL)


@dataclass(frozen=True, eq=False)
class Goal:
    """A statement about a system, with advice on how to prove it."""

    statement: Statement
    using: Sequence[Fact | Statement] = ()
    """Facts, and statements that are proved invariant together with this one."""
    hints: Callable[[Step], Iterable[Fact]] = lambda step: ()
    """More facts, for one step."""
    fixing: Sequence[Expression] = ()
    """The variables that stay as they are in an invariant's own induction hypothesis."""


def axiom(statement: Statement) -> Fact:
    """Assume a law of the fixed symbols. Every theorem that rests on it lists it."""
    _require_only(statement, Kind.FIXED, Kind.ANY)
    return _whole(Lemma(statement, "axiom", None))


def follows(statement: Statement, *using: Fact) -> Fact:
    """The statement follows from the facts."""
    _require_only(statement, Kind.FIXED, Kind.ANY, Kind.STATE, Kind.STEP)
    lemma = Lemma(statement, "consequence", _system_of(using))
    _oblige(lemma, "follows", (), statement.formula, using)
    return _whole(lemma)


def by_induction(
    statement: Statement, on: Expression, *using: Fact, fixing: Sequence[Expression] = ()
) -> Fact:
    """A statement about an integer holds up to 0, and holds of n + 1 if it holds of n >= 0."""
    _require_only(statement, Kind.FIXED, Kind.ANY, Kind.STATE)
    _require_variables([on, *fixing])
    if not z3.is_int(on):
        raise KernelError("induction is on an integer")
    lemma = Lemma(statement, "induction", _system_of(using))
    _oblige(lemma, "base", (on <= 0,), statement.formula, using)
    hypothesis = _general(_whole(lemma).fixing(on, *fixing))
    successor = z3.substitute(statement.formula, (on, on + 1))
    _oblige(lemma, "successor", (on >= 0, hypothesis), successor, using)
    return _whole(lemma)


def invariants(system: System, *goals: Goal) -> list[Fact]:
    """The statements hold at first, and each step from a state where all hold preserves each."""
    assumed = {goal.statement: _whole(Lemma(goal.statement, "invariant", system)) for goal in goals}
    for goal in goals:
        _require_only(goal.statement, Kind.FIXED, Kind.ANY, Kind.STATE)
        if any(isinstance(each, Statement) and each not in assumed for each in goal.using):
            raise KernelError(f"{goal.statement.name} assumes a statement that is not being proved")
        own, formula = assumed[goal.statement], goal.statement.formula
        using = [assumed[each] if isinstance(each, Statement) else each for each in goal.using]

        # The state that the initial assignments replace is not a reachable one.
        timeless = [fact for fact in using if fact.lemma.system is None]
        _oblige(own.lemma, "initially", (), system.initial.after(formula), timeless)
        for step in system.steps.values():
            if not step.after(formula).eq(formula):
                known = [own.fixing(*goal.fixing), *using, *goal.hints(step)]
                _oblige(own.lemma, step.name, step.guards, step.after(formula), known)
    return list(assumed.values())


def on_each_step(system: System, goal: Goal, steps: Collection[str] | None = None) -> Fact:
    """A statement about a reachable state and the next holds for each step, or those named."""
    using = [each for each in goal.using if isinstance(each, Fact)]
    if len(using) < len(goal.using):
        raise KernelError(f"{goal.statement.name} assumes a statement that is not proved")
    lemma = Lemma(goal.statement, "step", system, tuple(system.steps if steps is None else steps))
    if not lemma.steps:
        raise KernelError(f"{goal.statement.name} is about no step")
    for step in (system.steps[name] for name in lemma.steps):
        claim = step.across(goal.statement.formula)
        _oblige(lemma, step.name, step.guards, claim, [*using, *goal.hints(step)])
    return _whole(lemma)


def require_fact(claimed: object) -> None:
    if type(claimed) is not Fact:
        raise KernelError(f"{claimed!r} is not a fact")


@cache
def general(lemma: Lemma) -> Formula:
    """A lemma for all values of its variables, without triggers: a world may define those away."""
    free = [symbol() for symbol in of_kind(Kind.ANY, lemma.statement.formula)]
    return z3.ForAll(free, lemma.statement.formula) if free else lemma.statement.formula


def _oblige(
    lemma: Lemma, case: str, assuming: Sequence[Formula], goal: Formula, using: Sequence[Fact]
) -> None:
    for fact in using:
        require_fact(fact)
        if fact.lemma.system not in (None, lemma.system):
            raise KernelError(f"{fact.lemma.statement.name} is about another system")
        if fact.needs_step:
            raise KernelError(f"{fact.lemma.statement.name} is about steps: say which")
    facts = _relevant(using, [*assuming, goal])
    hypotheses = (*assuming, *map(_general, facts))
    uses = tuple(dict.fromkeys(fact.lemma for fact in facts))
    lemma._obligations.append(Obligation(f"{lemma.statement.name}: {case}", hypotheses, goal, uses))


def _relevant(facts: Sequence[Fact], formulas: Sequence[Formula]) -> list[Fact]:
    """The facts that have no triggers, or whose triggers could ever match."""
    seen = {symbol for formula in formulas for symbol in symbols_in(formula)}
    waiting = {fact: _needs(fact) for fact in facts}
    while ready := [fact for fact, needs in waiting.items() if any(n <= seen for n in needs)]:
        for fact in ready:
            del waiting[fact]
            seen |= symbols_in(fact.formula)
    return [fact for fact in dict.fromkeys(facts) if fact not in waiting]


@cache
def _needs(fact: Fact) -> list[set[Symbol]]:
    return [
        {symbol for term in terms for symbol in symbols_in(term) if symbol.kind is not Kind.ANY}
        for terms in _triggers(fact) or [[]]
    ]


def _triggers(fact: Fact) -> Sequence[Sequence[Expression]]:
    statement = fact.lemma.statement
    return statement.triggers if fact.formula.eq(statement.formula) else ()


@cache
def _general(fact: Fact) -> Formula:
    free = [symbol() for symbol in of_kind(Kind.ANY, fact.formula) if symbol not in fact.fixed]
    triggers = [] if fact.fixed else [z3.MultiPattern(*terms) for terms in _triggers(fact)]
    return z3.ForAll(free, fact.formula, patterns=triggers) if free else fact.formula


def _whole(lemma: Lemma) -> Fact:
    return Fact(lemma, lemma.statement.formula, frozenset(), lemma.method == "step", _SEAL)


def _system_of(facts: Iterable[Fact]) -> System | None:
    return next((fact.lemma.system for fact in facts if fact.lemma.system), None)


def _require_only(statement: Statement, *kinds: Kind) -> None:
    for symbol in symbols_in(statement.formula):
        if symbol.kind not in kinds:
            raise KernelError(f"{statement.name} may not mention {symbol.name}")


def _require_variables(expressions: Iterable[Expression]) -> None:
    for expression in expressions:
        if not (z3.is_const(expression) and of_kind(Kind.ANY, expression)):
            raise KernelError(f"{expression} is not a variable")
