"""What a name stands for in a scope, or why it stands for nothing."""

from collections.abc import Sequence

from lark import Token

from pointstamp.syntax.parsing import span_of
from pointstamp.syntax.source import Span, suggestion
from pointstamp.warp.wfl import records
from pointstamp.warp.wfl.comprehensions import COMPREHENSIONS
from pointstamp.warp.wfl.library import LIBRARY
from pointstamp.warp.wfl.measures import MEASURES
from pointstamp.warp.wfl.operators import OPERATORS
from pointstamp.warp.wfl.parser import name_of
from pointstamp.warp.wfl.terms import Term
from pointstamp.warp.wfl.values import (
    CALLABLE,
    Builtin,
    Module,
    Scope,
    Value,
    describe_value,
)

_SIGNS = {"and", "or", "not", "in", "between", "neg"}
_ELSEWHERE = {
    "count": "aggregate({n: count()})",
    "len": "aggregate({n: count()})",
    "group_by": "aggregate({key: ...}, {n: count()})",
    "groupby": "aggregate({key: ...}, {n: count()})",
    "where": "find(...) or filter(...)",
    "select": "map({name: ...})",
    "sort": "sort_asc(...) or sort_desc(...)",
    "sort_by": "sort_asc(...) or sort_desc(...)",
    "order_by": "sort_asc(...) or sort_desc(...)",
    "head": "limit(n)",
    "take": "limit(n)",
}
"""Operators of other query languages, and what does their work here."""


def meaning(name: str, scope: Scope, span: Span) -> Value:
    """The innermost variable or field that has the name, or else the built-in function."""
    for each in scope.outwards():
        if name in each.variables:
            return each.variables[name]
        if each.row is not None and records.has_field(each.row, name):
            if isinstance(each.get(name), Term):
                raise span.error(
                    f"{name!r} is both a field and a variable; use a function, as in p => p.{name}"
                )
            return records.member(each.row, name, span)
    if _is_builtin(name):
        return Builtin(name)
    known = names_in(scope)
    what = "field or variable" if any(each.row for each in scope.outwards()) else "variable"
    hint = suggestion(name, known)
    if not known:
        hint = f'; a data set is written fdb("{name}")'
    raise span.error(f"there is no {what} {name!r}{hint}")


def callee(token: Token, scope: Scope, others: Sequence[str] = ()) -> Value:
    """The function that is called. `others` are further names that an error may suggest."""
    name = name_of(token)
    if isinstance(value := scope.get(name), CALLABLE):
        return value
    if _is_builtin(name):
        return Builtin(name)
    span = span_of(scope.source, token)
    if value is not None:
        raise span.error(f"{name!r} is {describe_value(value)}, not a function")
    if name in OPERATORS:
        raise span.error(f"{name!r} is an operator of flows, as in fdb(...).{name}(...)")
    defined = [each for each in names_in(scope) if isinstance(scope.get(each), CALLABLE)]
    hint = suggestion(name, others) or suggestion(name, [*defined, *function_names()])
    raise span.error(f"there is no {'operator' if others else 'function'} {name!r}{hint}")


def flow_callee(token: Token, scope: Scope) -> Value:
    """The function that is called on a flow, where the name is no operator's."""
    name = name_of(token)
    if name in _ELSEWHERE and scope.get(name) is None:
        span = span_of(scope.source, token)
        raise span.error(f"a flow has no operator {name!r}; write {_ELSEWHERE[name]}")
    return callee(token, scope, list(OPERATORS))


def function_names() -> list[str]:
    return sorted({"fdb", *filter(str.isidentifier, LIBRARY), *MEASURES} - _SIGNS)


def names_in(scope: Scope) -> list[str]:
    rows = [each.row for each in scope.outwards() if each.row is not None]
    fields = [name for row in rows for name in records.field_names(row)]
    return fields + [name for each in scope.outwards() for name in each.variables]


def _is_builtin(name: str) -> bool:
    return name == "fdb" or name in LIBRARY or name in MEASURES or name in COMPREHENSIONS


def exported(module: Module, token: Token, scope: Scope) -> Value:
    if (name := name_of(token)) not in module.variables:
        hint = suggestion(name, module.variables)
        raise span_of(scope.source, token).error(f"the module has no {name!r}{hint}")
    return module.variables[name]
