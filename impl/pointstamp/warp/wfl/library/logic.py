"""Comparisons, the logic of three values, and choices."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pointstamp.support.arrays import flags
from pointstamp.syntax.source import Span
from pointstamp.warp.wfl.calls import applied, extended, storable
from pointstamp.warp.wfl.coercion import unified
from pointstamp.warp.wfl.signatures import ANY, BOOLEAN, SINGLE, Function
from pointstamp.warp.wfl.terms import Term
from pointstamp.warp.wfl.types import Type, describe, is_list

_COMPARISONS = {
    "==": pc.equal,
    "!=": pc.not_equal,
    "<": pc.less,
    "<=": pc.less_equal,
    ">": pc.greater,
    ">=": pc.greater_equal,
}


def chosen(test: Term, branches: Sequence[Term], span: Span) -> Term:
    """`if`. A list of tests chooses for each element."""
    if not is_list(test.type) and not BOOLEAN.accepts(test.type):
        raise span.error(f"a test must be true or false, not {describe(test.type)}")
    branches = [storable(each, "an if that depends on a row", span) for each in branches]
    if not is_list(test.type):
        return applied([_IF], [test, *unified(branches, span)], span)

    def of_elements(arguments: list[Term]) -> Term:
        return chosen(arguments[0], arguments[1:], span)

    arguments = [test, *branches]
    return extended(arguments, [is_list(each.type) for each in arguments], of_elements, span)


def _choose(test: pa.Array, first: pa.Array, second: pa.Array) -> pa.Array:
    if not first.type.num_fields:
        return pc.if_else(test.fill_null(False), first, second)
    positions = np.arange(len(test)) + len(test) * ~flags(test)
    return pa.concat_arrays([first, second]).take(positions)


def _coalesce(first: pa.Array, *others: pa.Array) -> pa.Array:
    for other in others:
        first = _choose(first.is_valid(), first, other)
    return first


def _between(values: Any, low: Any, high: Any) -> Any:
    return pc.and_kleene(pc.greater_equal(values, low), pc.less_equal(values, high))


def _of_first(type_: Type, *_: Type) -> Type:
    return type_


def _test(name: str, count: int, kernel: Any) -> Function:
    def compare(*values: Any) -> Any:
        return pa.scalar(None, pa.bool_()) if values[0].type == pa.null() else kernel(*values)

    return Function(name, (SINGLE,) * count, pa.bool_(), compare, takes_scalars=True, unifies=True)


def _extreme(name: str, kernel: Any) -> Function:
    return Function(name, (SINGLE, SINGLE), _of_first, kernel, variadic=True, unifies=True)


_IF = Function("if", (BOOLEAN, ANY, ANY), lambda _, type_, __: type_, _choose)

FUNCTIONS = [
    *(_test(name, 2, kernel) for name, kernel in _COMPARISONS.items()),
    _test("between", 3, _between),
    Function("and", (BOOLEAN, BOOLEAN), pa.bool_(), pc.and_kleene),
    Function("or", (BOOLEAN, BOOLEAN), pa.bool_(), pc.or_kleene),
    Function("not", (BOOLEAN,), pa.bool_(), pc.invert),
    Function("is_missing", (ANY,), pa.bool_(), pc.is_null),
    Function("coalesce", (ANY, ANY), _of_first, _coalesce, variadic=True, unifies=True),
    _extreme("min", pc.min_element_wise),
    _extreme("max", pc.max_element_wise),
]
