"""From an exception in generated code back to the program's text.

Generated code has no text of its own, so its line numbers are free to stand for spans.
"""

import ast
import traceback
from collections.abc import Iterable

from pointstamp.river.expressions.python import GENERATED
from pointstamp.syntax.source import Span

_FIRST_LINE = 100
"""Lesser numbers are the lines of templates."""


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

    def of(self, error: BaseException, otherwise: Span) -> Span:
        """The innermost place that the exception passed through."""
        span = otherwise
        for frame, line in traceback.walk_tb(error.__traceback__):
            if frame.f_code.co_filename == GENERATED and line >= _FIRST_LINE:
                span = self._spans[line - _FIRST_LINE]
        return span
