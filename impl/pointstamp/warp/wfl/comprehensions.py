"""The functions of lists that take a function: `map`, `filter`, `any` and `all`."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import pyarrow as pa

from pointstamp.support.arrays import flags, kept
from pointstamp.syntax.source import Span
from pointstamp.warp.wfl.calls import applied, extended
from pointstamp.warp.wfl.evaluation import folded
from pointstamp.warp.wfl.library import LIBRARY
from pointstamp.warp.wfl.records import check_extent
from pointstamp.warp.wfl.terms import Call, Term
from pointstamp.warp.wfl.types import describe, is_list
from pointstamp.warp.wfl.values import Value

if TYPE_CHECKING:
    from pointstamp.warp.wfl.compiler import Compiler


def _map(compiler: "Compiler", arguments: Sequence[Value], span: Span) -> Term:
    *values, function = arguments
    lists = [compiler.as_term(each, span) for each in values]
    if not lists or not all(is_list(each.type) for each in lists):
        found = ", ".join(describe(each.type) for each in lists)
        raise span.error(f"lists are needed before the function, not ({found})")

    def body(elements: list[Term]) -> Term:
        return compiler.as_term(compiler.apply(function, elements, span), span)

    result = extended(lists, [True] * len(lists), body, span)
    check_extent(result.type, span)
    return result


def _tests(compiler: "Compiler", arguments: Sequence[Value], span: Span) -> Term:
    tests = _map(compiler, arguments, span)
    if tests.type.value_type != pa.bool_() or len(arguments) != 2:
        raise span.error("this takes one list, and a function that gives true or false")
    return tests


def _filter(compiler: "Compiler", arguments: Sequence[Value], span: Span) -> Term:
    tests, items = _tests(compiler, arguments, span), compiler.as_term(arguments[0], span)
    return folded(Call(pa.list_(items.type.value_type), "filter", _kept, [items, tests], span))


def _kept(lists: pa.Array, tests: pa.Array) -> pa.Array:
    return kept(lists, flags(tests.flatten()))


def _quantifier(name: str) -> "Callable[[Compiler, Sequence[Value], Span], Term]":
    def quantified(compiler: "Compiler", arguments: Sequence[Value], span: Span) -> Term:
        return applied(LIBRARY[name], [_tests(compiler, arguments, span)], span)

    return quantified


COMPREHENSIONS = {
    "map": _map,
    "filter": _filter,
    "any": _quantifier("any"),
    "all": _quantifier("all"),
}
