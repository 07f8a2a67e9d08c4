"""Making Python code as syntax trees, so that no text of a program is ever parsed as Python.

The only strings that Python parses are our own templates. A program's values enter as constants,
and its names are replaced by names that we make up.
"""

import ast
import copy
import itertools
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, LiteralString

Part = ast.expr | list[ast.stmt]

GENERATED = "<generated>"
"""The file that generated code is from, in a traceback."""


def expression(template: LiteralString, **parts: ast.expr) -> ast.expr:
    """The template, with each name in `parts` replaced.

    >>> ast.unparse(expression("x * 2", x=expression("1 + y", y=ast.Constant("'); oops"))))
    '(1 + "\\'); oops") * 2'
    """
    (statement,) = statements(template, **parts)
    assert isinstance(statement, ast.Expr)
    return statement.value


def statements(template: LiteralString, **parts: Part) -> list[ast.stmt]:
    """As `expression`. A name that is alone on its line may be replaced by statements."""
    module: ast.Module = _Filling(parts).visit(copy.deepcopy(_parsed(template)))
    return module.body


class Module:
    """The names that generated code uses, and the functions that are made from it."""

    def __init__(self) -> None:
        self._numbers = itertools.count()
        self._globals: dict[str, Any] = {"__name__": "pointstamp_generated"}
        self._names_by_id: dict[int, ast.Name] = {}

    def fresh(self) -> ast.Name:
        """A variable that nothing else uses."""
        return ast.Name(f"_{next(self._numbers)}", ast.Load())

    def refer(self, value: object) -> ast.Name:
        """A name for an object of ours, such as a library function."""
        if id(value) not in self._names_by_id:
            name = self._names_by_id[id(value)] = self.fresh()
            self._globals[name.id] = value
        return self._names_by_id[id(value)]

    def function(
        self, parameters: Sequence[ast.Name], body: list[ast.stmt], name: ast.Name | None = None
    ) -> Callable[..., Any]:
        """Compile a function. Other generated code may call it by `name`."""
        (definition,) = statements("def generated(): body", body=body)
        assert isinstance(definition, ast.FunctionDef)
        definition.name = (name or self.fresh()).id
        definition.args.args = [ast.arg(parameter.id) for parameter in parameters]
        module = ast.fix_missing_locations(ast.Module([definition], []))
        exec(compile(module, GENERATED, "exec"), self._globals)
        made: Callable[..., Any] = self._globals[definition.name]
        return made


@cache
def _parsed(template: str) -> ast.Module:
    return ast.parse(template)


class _Filling(ast.NodeTransformer):
    def __init__(self, parts: dict[str, Part]) -> None:
        self._parts = parts

    def visit_Expr(self, node: ast.Expr) -> Any:
        if isinstance(node.value, ast.Name):
            part = self._parts.get(node.value.id)
            if isinstance(part, list):
                return part or [ast.Pass()]
        return self.generic_visit(node)

    def visit_Name(self, node: ast.Name) -> Any:
        part = self._parts.get(node.id, node)
        if isinstance(part, ast.Name | ast.Subscript | ast.Attribute | ast.Tuple):
            part = copy.copy(part)
            part.ctx = node.ctx  # The same variable is read in one place and assigned in another.
        return part
