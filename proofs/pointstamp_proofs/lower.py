"""The Z3 reading of the rules: each rule becomes a step from one symbolic state to another.

Nothing here knows any particular rule.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

import z3

from pointstamp_proofs.logic import Expression, Formula, Integer, every_point, is_worker, some_point
from pointstamp_proofs.readings import UnreadableRuleError, reading
from pointstamp_proofs.values import Value, choose, empty, unknown
from pointstamp_spec.language.terms import (
    Abbreviation,
    Call,
    Name,
    Quantified,
    Read,
    Rule,
    Sort,
    Term,
    Update,
    Variable,
)

State = Callable[..., Value]
"""Gives the value of a variable at some indices: ``state(view, worker)``."""

Bindings = Mapping[str, Value]
"""The value of each `Name`, by its name."""


def any_state(variable: Variable, *indices: Expression) -> Value:
    return unknown(variable.name, variable.sort, *indices)


def empty_state(variable: Variable, *indices: Expression) -> Value:
    return empty(variable.sort)


@dataclass(frozen=True)
class Step:
    """A rule taken from some state, with any parameters and any outcome of its callback."""

    bindings: Bindings
    workers: tuple[Integer, ...]
    """The parameters that are workers."""
    guards: tuple[Formula, ...]
    contract: tuple[Formula, ...]
    after: State


def lower_rule(rule: Rule, before: State) -> Step:
    bindings = {
        name.name: unknown(f"{rule.name}.{name.name}", name.sort)
        for name in (*rule.parameters, *rule.outcome)
    }
    workers = tuple(bindings[name.name] for name in rule.parameters if name.sort is Sort.WORKER)
    return Step(
        bindings,
        workers,
        guards=(is_worker(*workers), *(lower_term(g, before, bindings) for g in rule.guards)),
        contract=tuple(lower_term(guard, before, bindings) for guard in rule.contract),
        after=lower_updates(rule.updates, before, bindings),
    )


def lower_term(term: Term, state: State, bindings: Bindings) -> Value:
    match term:
        case Name(name=name):
            return bindings[name]
        case Abbreviation(definition=definition):
            return lower_term(definition, state, bindings)
        case Read(variable=variable, indices=indices):
            return state(variable, *(lower_term(index, state, bindings) for index in indices))
        case Call(operator=operator, arguments=arguments):
            return reading(operator)(*(lower_term(each, state, bindings) for each in arguments))
        case Quantified():
            return _lower_quantified(term, state, bindings)
    raise TypeError(f"not a term: {term!r}")


def _lower_quantified(term: Quantified, state: State, bindings: Bindings) -> Formula:
    domain = lower_term(term.domain, state, bindings)

    def body(point: Expression) -> Formula:
        return lower_term(term.body, state, {**bindings, term.bound.name: point})

    if term.universal:
        return every_point(lambda x: z3.Implies(domain.at(x) > 0, body(x)))
    return some_point(lambda x: z3.And(domain.at(x) > 0, body(x)))


def lower_updates(updates: Iterable[Update], before: State, bindings: Bindings) -> State:
    """The state after the updates. Whatever they do not assign keeps its value."""
    updates = tuple(updates)

    def after(variable: Variable, *indices: Expression) -> Value:
        value = before(variable, *indices)
        for update in updates:
            if update.target.variable is variable:
                assigns, new_value = _assignment(update, indices, before, bindings)
                value = choose(assigns, new_value, value)
        return value

    return after


def _assignment(
    update: Update, indices: tuple[Expression, ...], before: State, bindings: Bindings
) -> tuple[Formula, Value]:
    """Whether the update assigns to its variable at these indices, and what it assigns."""
    targets = update.target.indices
    conditions = []
    for bound in update.for_each:
        if bound not in targets:
            raise UnreadableRuleError(
                f"an update for each {bound.name} must use it as an index of "
                f"{update.target.variable.name}"
            )
        worker = indices[targets.index(bound)]
        bindings = {**bindings, bound.name: worker}
        conditions.append(is_worker(worker))
    if update.where:
        conditions.append(lower_term(update.where, before, bindings))
    for target, index in zip(targets, indices, strict=True):
        conditions.append(lower_term(target, before, bindings) == index)
    return z3.And(conditions), lower_term(update.value, before, bindings)
