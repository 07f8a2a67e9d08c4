"""What a rule reads and writes, as its terms say."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import product
from typing import Any, NamedTuple

from pointstamp_spec.actions import Action
from pointstamp_spec.language.terms import (
    Abbreviation,
    Call,
    Name,
    Quantified,
    Read,
    Rule,
    Term,
    Update,
    Variable,
)

Cell = tuple[Variable, tuple[int, ...]]
"""A variable, and the workers that index it."""


class Footprint(NamedTuple):
    reads: frozenset[Cell]
    writes: frozenset[Cell]


def parameters(rule: Rule, action: Action) -> dict[str, Any]:
    return {parameter.name: getattr(action, parameter.name) for parameter in rule.parameters}


def cases(update: Update, named: Mapping[str, Any], workers: int) -> Iterator[dict[str, Any]]:
    """The names' values, once for each choice of the workers that the update ranges over."""
    bound = [name.name for name in update.for_each]
    for chosen in product(range(workers), repeat=len(bound)):
        yield {**named, **dict(zip(bound, chosen, strict=True))}


def cell_of(read: Read, named: Mapping[str, Any]) -> Cell:
    return read.variable, tuple(named[i.name] for i in read.indices if isinstance(i, Name))


def footprint(rule: Rule, action: Action, workers: int) -> Footprint:
    named = parameters(rule, action)
    reads = {cell_of(read, named) for read in _reads(*rule.guards)}
    writes = set()
    for update in rule.updates:
        for case in cases(update, named, workers):
            writes.add(cell_of(update.target, case))
            reads.update(cell_of(read, case) for read in _reads(update.value, update.where))
    return Footprint(frozenset(reads), frozenset(writes))


def influences(rules: Iterable[Rule], wanted: Iterable[Variable]) -> list[Variable]:
    """The variables that bear on some guard, or on one that is wanted. No other needs encoding."""
    rules = list(rules)
    found = [*wanted, *(read.variable for rule in rules for read in _reads(*rule.guards))]
    found = list(dict.fromkeys(found))
    for variable in found:
        for update in (u for rule in rules for u in rule.updates if u.target.variable is variable):
            for read in _reads(update.value, update.where):
                if read.variable not in found:
                    found.append(read.variable)
    return found


def _reads(*terms: Term | None) -> Iterator[Read]:
    for term in terms:
        match term:
            case Read():
                yield term
            case Call():
                yield from _reads(*term.arguments)
            case Abbreviation():
                yield from _reads(term.definition)
            case Quantified():
                yield from _reads(term.domain, term.body)
