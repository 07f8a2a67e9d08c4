"""Undefined values, and the place in a program at which a record met one.

Working out an undefined value raises an exception, and an undefined variable is an unbound one,
so that defined values cost nothing. Generated code has no text: its line numbers stand for spans
of the program.
"""

import ast
import traceback
from collections.abc import Callable, Iterable
from typing import Any, NoReturn

from pointstamp.syntax.source import Span

UNDEFINED = (ArithmeticError, LookupError, NameError, ValueError)

_FIRST_LINE = 100
"""Lesser numbers are the lines of templates."""

_REASONS: dict[type[Exception], str] = {
    NameError: "the variable is undefined",
    ZeroDivisionError: "division by zero",
    OverflowError: "the result is out of range",
    IndexError: "there is no such element",
    KeyError: "there is no such key",
}


def is_defined(value: Callable[[], Any]) -> bool:
    try:
        value()
    except UNDEFINED:
        return False
    return True


def holds(condition: Callable[[], bool]) -> bool:
    try:
        return condition()
    except UNDEFINED:
        return False


def undefined(reason: str) -> NoReturn:
    raise ValueError(reason)


def reason_for(error: Exception) -> str:
    return next((text for kind, text in _REASONS.items() if isinstance(error, kind)), str(error))


class Places:
    def __init__(self) -> None:
        self._spans: list[Span] = []

    def mark(self, code: Iterable[ast.AST], span: Span) -> None:
        """Whatever in the code has no place yet is from `span`."""
        line = _FIRST_LINE + len(self._spans)
        self._spans.append(span)
        pending = list(code)
        while pending:
            node = pending.pop()
            if getattr(node, "lineno", 0) < _FIRST_LINE:
                if isinstance(node, ast.expr | ast.stmt):
                    node.lineno = node.end_lineno = line
                    node.col_offset = node.end_col_offset = 0
                pending.extend(ast.iter_child_nodes(node))

    def of(self, error: Exception) -> Span:
        lines = [
            line
            for frame, line in traceback.walk_tb(error.__traceback__)
            if frame.f_code.co_filename == "<generated>" and line >= _FIRST_LINE
        ]
        return self._spans[lines[-1] - _FIRST_LINE]
