"""The Z3 reading of the rules: each operator and variable is a function, and each term a term."""

from collections.abc import Callable, Mapping
from functools import cache

import z3

from pointstamp_proofs.logic import (
    SYMBOLS,
    Expression,
    Kind,
    Symbol,
    constant,
    declare,
    every,
    function,
    some,
)
from pointstamp_spec.language import images, stores
from pointstamp_spec.language import operators as op
from pointstamp_spec.language.terms import (
    Abbreviation,
    Call,
    Name,
    Operator,
    Quantified,
    Read,
    Sort,
    Term,
    Variable,
)
from pointstamp_spec.pointstamps import Pointstamp

Readings = Mapping[Operator, Callable[..., Expression]]
"""The operators that Z3's own arithmetic and logic can express."""


@function([Sort.COUNTS, Sort.POINTSTAMP], Sort.NUMBER, "(#1)[#2]")
def count(counts: op.Counts, pointstamp: Pointstamp) -> int:
    """The count at a pointstamp."""
    return counts[pointstamp]


@cache
def operator_symbol(operator: Operator) -> Symbol:
    """An operator's function. One that only shares its name with another shares no laws."""
    name = operator.name if operator.name.isascii() and operator.name.isidentifier() else "other"
    if f"{Kind.FIXED}.{name}" in SYMBOLS:
        name = f"{name}.{len(SYMBOLS)}"
    return declare(
        Kind.FIXED,
        name,
        operator.parameters,
        operator.sort,
        operator.notation,
        operator.meaning.__doc__ or "",
        operator.meaning,
        operator.reads_plan,
    )


@cache
def state_symbol(variable: Variable) -> Symbol:
    """A variable's value in the state at hand, as a function of its indices."""
    return declare_state(variable.name, variable.indices, variable.sort, variable.prose)


def declare_state(
    name: str, indices: tuple[Expression, ...], sort: Expression, prose: str
) -> Symbol:
    """A part of the state, and its twin for the state after a step."""
    shown = r"\mathsf{" + name.replace("_", r"\_") + "}"
    places = ", ".join(f"#{number + 1}" for number in range(len(indices)))
    suffix = f"[{places}]" if indices else ""
    declare(Kind.NEXT, name, indices, sort, f"{shown}'{suffix}", prose)
    return declare(Kind.STATE, name, indices, sort, f"{shown}{suffix}", prose)


def parameter(name: Name) -> Expression:
    """A step's parameter, or a part of its outcome."""
    return constant(Kind.STEP, name.name, name.sort, name.symbol)


def precedes(cause: Expression, effect: Expression) -> Expression:
    return z3.And(operator_symbol(op.could_result_in)(cause, effect), cause != effect)


LOGIC: Readings = {
    op.negation: z3.Not,
    op.differ: lambda one, other: one != other,
    op.precedes: precedes,
    images.true: lambda: z3.BoolVal(True),
    images.false: lambda: z3.BoolVal(False),
}

ARITHMETIC: Readings = {
    stores.nought: lambda: z3.IntVal(0),
    stores.one_more: lambda number: number + 1,
    stores.one_less: lambda number: number - 1,
    stores.difference: lambda one, other: one - other,
    stores.higher: lambda one, other: z3.If(one >= other, one, other),
    stores.same_number: lambda one, other: one == other,
    stores.lower_than: lambda one, other: one < other,
    stores.no_lower_than: lambda one, other: one >= other,
    stores.one_of: z3.Or,
    stores.both: z3.And,
}


def lower(term: Term, bound: Mapping[str, Expression], readings: Readings) -> Expression:
    """A term in the state at hand. A name that is not in `bound` is the step's."""
    match term:
        case Name(name=name):
            return bound[name] if name in bound else parameter(term)
        case Abbreviation(definition=definition):
            return lower(definition, bound, readings)
        case Read(variable=variable, indices=indices):
            return state_symbol(variable)(*(lower(index, bound, readings) for index in indices))
        case Call(operator=operator, arguments=arguments):
            reading = readings.get(operator) or LOGIC.get(operator) or operator_symbol(operator)
            return reading(*(lower(argument, bound, readings) for argument in arguments))
        case Quantified():
            return _lower_quantified(term, bound, readings)
    raise TypeError(f"not a term: {term!r}")


def _lower_quantified(
    term: Quantified, bound: Mapping[str, Expression], readings: Readings
) -> Expression:
    def case(x: Expression) -> tuple[Expression, Expression]:
        present = count(lower(term.domain, bound, readings), x) > 0
        return present, lower(term.body, {**bound, term.bound.name: x}, readings)

    if term.universal:
        return every(Sort.POINTSTAMP, lambda x: z3.Implies(*case(x)))
    return some(Sort.POINTSTAMP, lambda x: z3.And(*case(x)))
