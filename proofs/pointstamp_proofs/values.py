"""What a term of each sort stands for in Z3.

Counts, queues and messages are Python objects that build formulas on demand, which spares the
solver any reasoning about arrays. A value of any other sort is a plain Z3 expression.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

import z3

from pointstamp_proofs.logic import Expression, Formula, Integer, Point, z3_sort
from pointstamp_spec.language.terms import Sort

Value: TypeAlias = Any
"""`Counts`, a `Queue`, `Messages` or an expression, according to the term's sort."""


@dataclass(frozen=True)
class Counts:
    """An integer for each pointstamp."""

    at: Callable[[Point], Integer]

    def __add__(self, other: "Counts") -> "Counts":
        return Counts(lambda x: self.at(x) + other.at(x))

    def __sub__(self, other: "Counts") -> "Counts":
        return Counts(lambda x: self.at(x) - other.at(x))

    def positive_part(self) -> "Counts":
        """Applied to arbitrary counts, this gives arbitrary counts that are never negative."""
        return Counts(lambda x: z3.If(self.at(x) > 0, self.at(x), 0))


ZERO = Counts(lambda x: z3.IntVal(0))


@dataclass(frozen=True)
class Queue:
    """The announcements at the positions from `first` up to, but not including, `end`."""

    first: Integer
    end: Integer
    item: Callable[[Integer], Counts]


@dataclass(frozen=True)
class Messages:
    """How many messages bear each pointstamp. Their channels, order and records are `opaque`."""

    stamps: Counts
    opaque: Expression


def unknown(name: str, sort: Sort, *arguments: Expression) -> Value:
    """An arbitrary value, which is the same whenever the name and the arguments are."""

    def part(suffix: str, result: Any, *more: Expression) -> Expression:
        domain = [argument.sort() for argument in (*arguments, *more)]
        return z3.Function(name + suffix, *domain, result)(*arguments, *more)

    integer = z3.IntSort()
    match sort:
        case Sort.COUNTS:
            return Counts(lambda x: part("", integer, x))
        case Sort.ANNOUNCEMENTS:
            return Queue(
                part(".first", integer),
                part(".end", integer),
                lambda position: Counts(lambda x: part(".item", integer, position, x)),
            )
        case Sort.MESSAGES:
            stamps = Counts(lambda x: part(".stamps", integer, x))
            return Messages(stamps.positive_part(), part("", z3_sort(sort)))
    return part("", z3_sort(sort))


def empty(sort: Sort) -> Value:
    match sort:
        case Sort.COUNTS:
            return ZERO
        case Sort.ANNOUNCEMENTS:
            return Queue(z3.IntVal(0), z3.IntVal(0), lambda position: ZERO)
        case Sort.MESSAGES:
            return Messages(ZERO, z3.Const("no_messages", z3_sort(sort)))
    return unknown(f"empty_{sort.name.lower()}", sort)


def choose(condition: Formula, yes: Value, no: Value) -> Value:
    """`yes` if the condition holds, and otherwise `no`."""
    match yes:
        case Counts():
            return Counts(lambda x: z3.If(condition, yes.at(x), no.at(x)))
        case Queue():
            return Queue(
                choose(condition, yes.first, no.first),
                choose(condition, yes.end, no.end),
                lambda position: choose(condition, yes.item(position), no.item(position)),
            )
        case Messages():
            return Messages(
                choose(condition, yes.stamps, no.stamps), choose(condition, yes.opaque, no.opaque)
            )
    return z3.If(condition, yes, no)
