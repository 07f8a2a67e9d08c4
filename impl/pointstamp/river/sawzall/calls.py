"""Calls of a program's own functions, and of the built-in ones that no signature describes."""

import ast
import re
from dataclasses import dataclass

from pointstamp.river.expressions.python import expression
from pointstamp.river.expressions.translator import Node, Typed
from pointstamp.river.expressions.types import BOOL, FLOAT, INT, STRING, Array, Scalar, Type
from pointstamp.river.sawzall.expressions import Expressions
from pointstamp.river.sawzall.library import LIBRARY, PATTERN_POSITIONS, STRINGS, compiled
from pointstamp.river.sawzall.types import Map
from pointstamp.river.sawzall.undefined import is_defined
from pointstamp.support.wording import counted
from pointstamp.syntax.source import Source

_ARITIES = {"def": 1, "len": 1, "keys": 1, "sort": 1, "haskey": 2, "lookup": 3}
_VERB = re.compile(r"%%|%[-+ 0]*[0-9]{0,3}(?:\.[0-9]{1,3})?(.?)", re.DOTALL)
_NEEDS_ITS_GROUPS = re.compile(r"\\[1-9]|\(\?[^:=!<]")
"""A pattern with references or flags may change its meaning inside another group."""
_VERB_TYPES = {"s": STRING} | dict.fromkeys("doxX", INT) | dict.fromkeys("efg", FLOAT)


@dataclass(frozen=True)
class Function:
    name: ast.Name
    parameters: tuple[Type, ...]
    result: Type


class Calls(Expressions):
    """The built-in function `x` may be translated by the method `call_x`."""

    functions = LIBRARY

    def __init__(self, source: Source) -> None:
        super().__init__(source)
        self.own_functions: dict[str, Function] = {}

    def on_call(self, node: Node) -> Typed:
        name, arguments = str(node.children[0]), node.children[1].children
        if function := self.own_functions.get(name):
            self._check_count(node, len(function.parameters))
            typed = map(self.translate_as, arguments, function.parameters)
            return Typed(
                ast.Call(function.name, [each.code for each in typed], []), function.result
            )
        if name in _ARITIES:
            self._check_count(node, _ARITIES[name])
            special: Typed = getattr(self, f"call_{name}")(*arguments)
            return special
        if name == "format" and arguments:
            return self._format(node)
        call = super().on_call(node)
        return self._with_pattern(name, call, arguments) if name in PATTERN_POSITIONS else call

    def call_def(self, value: Node) -> Typed:
        delayed = expression("lambda: value", value=self.translate(value).code)
        return self.call(is_defined, BOOL, delayed)

    def call_len(self, node: Node) -> Typed:
        value = self.translate(node)
        if value.type != STRING and not isinstance(value.type, Array | Map):
            raise self.span(node).error(f"a value of type {value.type} has no length")
        return self.call(len, INT, value.code)

    def call_sort(self, node: Node) -> Typed:
        array = self.translate(node)
        if not (isinstance(array.type, Array) and isinstance(array.type.element, Scalar)):
            raise self.span(node).error(f"a value of type {array.type} cannot be sorted")
        return self.call(sorted, array.type, array.code)

    def call_keys(self, node: Node) -> Typed:
        code, kind = self._map(node)
        return self.call(sorted, Array(kind.key), code)

    def call_haskey(self, node: Node, key: Node) -> Typed:
        code, kind = self._map(node)
        return Typed(expression("k in m", m=code, k=self.translate_as(key, kind.key).code), BOOL)

    def call_lookup(self, node: Node, key: Node, default: Node) -> Typed:
        code, kind = self._map(node)
        arguments = self.translate_as(key, kind.key), self.translate_as(default, kind.element)
        return self.call(dict.get, kind.element, code, *(each.code for each in arguments))

    def _map(self, node: Node) -> tuple[ast.expr, Map]:
        value = self.translate(node)
        if not isinstance(value.type, Map):
            raise self.span(node).error(f"this is of type {value.type}, where a map is needed")
        return value.code, value.type

    def _format(self, node: Node) -> Typed:
        first, *rest = node.children[1].children
        template = self.translate_as(first, STRING).code
        if not isinstance(template, ast.Constant):
            raise self.span(first).error("a format must be a literal or a static variable")
        found = _VERB.finditer(str(template.value))
        verbs = [each[1] for each in found if each[0] != "%%"]
        if not set(verbs) <= set(_VERB_TYPES):
            raise self.span(first).error(f"a % must be followed by one of {''.join(_VERB_TYPES)}%")
        self._check_count(node, 1 + len(verbs))
        typed = map(self.translate_as, rest, [_VERB_TYPES[verb] for verb in verbs])
        values = ast.Tuple([each.code for each in typed], ast.Load())
        return Typed(expression("text % values", text=template, values=values), STRING)

    def _with_pattern(self, name: str, call: Typed, arguments: list[Node]) -> Typed:
        """A pattern that is known now is checked now, and is searched for with no call of ours."""
        assert isinstance(call.code, ast.Call)
        position = PATTERN_POSITIONS[name]
        pattern, text = call.code.args[position], call.code.args[1 - position]
        if not isinstance(pattern, ast.Constant):
            return call
        try:
            search = self.module.refer(compiled(str(pattern.value)).search)
        except ValueError as error:
            raise self.span(arguments[position]).error(str(error)) from None
        found = ast.Call(search, [text], [])
        if name == "match":
            return Typed(expression("found is not None", found=found), BOOL)
        if name == "matchstrs":
            return Typed(self._matched_strings(str(pattern.value), found), STRINGS)
        return call

    def _matched_strings(self, pattern: str, found: ast.Call) -> ast.expr:
        """A group around the whole pattern saves joining the match to its groups."""
        match = self.module.fresh()
        if _NEEDS_ITS_GROUPS.search(pattern):
            return expression(
                "(m[0],) + m.groups('') if (m := found) else ()", m=match, found=found
            )
        found = ast.Call(self.module.refer(compiled(f"({pattern})").search), found.args, [])
        return expression("m.groups('') if (m := found) else ()", m=match, found=found)

    def _check_count(self, node: Node, wanted: int) -> None:
        name, listed = node.children
        if (given := len(listed.children)) != wanted:
            raise self.span(node).error(f"{name} takes {counted(wanted, 'argument')}, not {given}")
