"""Finding the function that a call means, and extending it over repeated fields."""

from collections.abc import Callable, Sequence

import pyarrow as pa

from pointstamp import InputError
from pointstamp.syntax.source import Span
from pointstamp.warp.wfl.coercion import adapted, as_type, unified
from pointstamp.warp.wfl.evaluation import folded
from pointstamp.warp.wfl.signatures import Function, Kind
from pointstamp.warp.wfl.terms import Call, Constant, Each, Setting, Term, Variable
from pointstamp.warp.wfl.types import Opaque, Type, describe, is_list, plain


def applied(functions: Sequence[Function], arguments: Sequence[Term], span: Span) -> Term:
    candidates = [
        (function, kinds)
        for function in functions
        if (kinds := function.kinds(len(arguments))) is not None
    ]
    for function, kinds in candidates:
        if all(map(_takes, kinds, arguments)):
            return _call(function, kinds, arguments, span)
    for _, kinds in candidates:
        if all(map(_takes_some_part, kinds, arguments)):
            repeated = [not each for each in map(_takes, kinds, arguments)]
            return extended(arguments, repeated, lambda each: applied(functions, each, span), span)
    raise span.error(_mismatch(functions, candidates, arguments))


def extended(
    arguments: Sequence[Term],
    repeated: Sequence[bool],
    operation: Callable[[list[Term]], Term],
    span: Span,
) -> Term:
    """The operation on the elements of those arguments that are repeated, position by position."""
    lists = [argument for argument, flag in zip(arguments, repeated, strict=True) if flag]
    elements = [Variable(each.type.value_type) for each in lists]
    unused = iter(elements)
    pairs = zip(arguments, repeated, strict=True)
    body = operation([next(unused) if flag else argument for argument, flag in pairs])
    return folded(Each(lists, elements, storable(body, "a list", span), span))


def storable(term: Term, container: str, span: Span) -> Term:
    if isinstance(term.type, Opaque):
        raise span.error(f"{container} cannot hold {describe(term.type)}")
    return term


def _takes(kind: Kind, argument: Term) -> bool:
    return kind.accepts(argument.type) and not (kind.is_fixed and argument.variables)


def _takes_some_part(kind: Kind, argument: Term) -> bool:
    return _takes(kind, argument) or (not kind.is_fixed and _holds(kind, argument.type))


def _holds(kind: Kind, type_: Type) -> bool:
    return kind.accepts(type_) or (is_list(type_) and _holds(kind, type_.value_type))


def _call(function: Function, kinds: Sequence[Kind], given: Sequence[Term], span: Span) -> Term:
    if function.unifies:
        given = unified(given, span)
    if function.adapts:
        given = [given[0], *(adapted(each, plain(given[0].type), span) for each in given[1:])]
    arguments = [_passed(kind, each, span) for kind, each in zip(kinds, given, strict=True)]
    known = [each.given if isinstance(each, Setting) else each.type for each in arguments]
    try:
        type_ = function.result(*known) if callable(function.result) else function.result
        if all(kind.is_fixed for kind in kinds):
            return Constant.of(function.kernel(*known), type_)
    except (InputError, pa.ArrowInvalid) as error:
        raise span.error(str(error)) from None
    name, kernel = function.name, function.kernel
    return folded(Call(type_, name, kernel, arguments, span, function.takes_scalars))


def _passed(kind: Kind, argument: Term, span: Span) -> Term:
    term = as_type(argument, kind.target(argument.type), span)
    if not kind.is_fixed:
        return term
    assert isinstance(term, Constant)
    if term.column[0] is None or (not isinstance(term.type, Opaque) and term.column.null_count):
        raise span.error(f"{kind.description} is needed here, but the value is missing")
    return Setting(term, term.column[0] if kind.as_arrow else term.value)


def _mismatch(
    functions: Sequence[Function],
    candidates: Sequence[tuple[Function, Sequence[Kind]]],
    arguments: Sequence[Term],
) -> str:
    name = repr(functions[0].name)
    for _, kinds in candidates:
        if all(map(_holds, kinds, (each.type for each in arguments))):
            position = list(map(_takes_some_part, kinds, arguments)).index(False) + 1
            return f"argument {position} of {name} must be one constant, the same for all rows"
    wanted = " or ".join(dict.fromkeys(map(str, functions)))
    return f"{name} takes {wanted}, not ({', '.join(describe(each.type) for each in arguments)})"
