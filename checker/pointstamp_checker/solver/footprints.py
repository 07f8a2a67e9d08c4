"""What a rule reads and writes, as its terms say."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import product
from typing import Any, NamedTuple, TypeGuard

from pointstamp_spec import rules as spec
from pointstamp_spec.actions import Action
from pointstamp_spec.language import operators as op
from pointstamp_spec.language.terms import (
    Abbreviation,
    Call,
    Name,
    Operator,
    Quantified,
    Read,
    Rule,
    Term,
    Update,
    Variable,
)

Cell = tuple[Variable, tuple[int, ...]]
"""A variable, and the workers that index it."""

_CHANNELS = (spec.network, spec.announced)
_AWAITING = (op.waiting, op.nonempty)
_CHANGING_AN_END = (op.post, op.append, op.remove, op.tail)
_AT_AN_END = (*_CHANGING_AN_END, op.oldest, op.head)


class Footprint(NamedTuple):
    reads: frozenset[Cell]
    writes: frozenset[Cell]
    queues: frozenset[Cell]
    """The channels that it only waits for, takes from at the front, or adds to at the back."""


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
    tests = [guard for guard in rule.guards if not _is_call(guard, _AWAITING)]
    beyond_the_ends = {cell_of(read, named) for read in _reads(*tests)}
    writes = set()
    for update in rule.updates:
        for case in cases(update, named, workers):
            target, terms = cell_of(update.target, case), (update.value, update.where)
            writes.add(target)
            reads.update(cell_of(read, case) for read in _reads(*terms))
            beyond_the_ends.update(cell_of(read, case) for read in _reads(*terms, but=_AT_AN_END))
            queue = _queue_behind(update.value)
            if not isinstance(queue, Read) or cell_of(queue, case) != target:
                beyond_the_ends.add(target)
    queues = {cell for cell in (reads | writes) - beyond_the_ends if cell[0] in _CHANNELS}
    return Footprint(frozenset(reads), frozenset(writes), frozenset(queues))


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


def _is_call(term: Term, operators: tuple[Operator, ...]) -> TypeGuard[Call]:
    return isinstance(term, Call) and term.operator in operators


def _queue_behind(term: Term) -> Term:
    """What the term adds to, or takes from."""
    while _is_call(term, _CHANGING_AN_END):
        term = term.arguments[0]
    return term


def _reads(*terms: Term | None, but: tuple[Operator, ...] = ()) -> Iterator[Read]:
    """A read is left out if it is the first argument of one of the operators `but`."""
    for term in terms:
        match term:
            case Read():
                yield term
            case Call(operator=operator, arguments=(Read(), *others)) if operator in but:
                yield from _reads(*others, but=but)
            case Call():
                yield from _reads(*term.arguments, but=but)
            case Abbreviation():
                yield from _reads(term.definition, but=but)
            case Quantified():
                yield from _reads(term.domain, term.body, but=but)
