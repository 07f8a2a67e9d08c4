"""Parsing with lark, with errors in a user's words and a limit on nesting."""

from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import Any

from lark import Lark, Token, Tree, UnexpectedCharacters, UnexpectedToken
from lark.lexer import PatternStr

from pointstamp.syntax.source import ProgramError, Source, Span

MAX_NESTING = 150
"""Levels of the syntax tree. Each operator of a chain such as ``a + b + c`` is one."""

_MOST_EXPECTED = 8


class Grammar:
    """An LALR grammar, joined from files. Its rule `start` is a program."""

    def __init__(self, *files: Path) -> None:
        self._files = files

    @cached_property
    def lark(self) -> Lark:
        text = "\n".join(file.read_text(encoding="utf-8") for file in self._files)
        return Lark(text, parser="lalr", propagate_positions=True, maybe_placeholders=True)

    def parse(self, source: Source) -> Tree[Token]:
        """The syntax tree, which is shallow enough to be walked by recursion."""
        try:
            tree = self.lark.parse(source.text)
        except UnexpectedToken as error:
            raise self._unexpected(source, error) from None
        except UnexpectedCharacters as error:
            raise _stray(source, error.pos_in_stream or 0) from None
        _check_nesting(source, tree)
        return tree

    def _unexpected(self, source: Source, error: UnexpectedToken) -> ProgramError:
        expected = self._describe(error.accepts or error.expected)
        if error.token.type == "$END":
            end = len(source.text.rstrip())
            return source.span(end, end).error(f"the program ends too soon{expected}")
        found = str(error.token)[:30]
        return span_of(source, error.token).error(f"{found!r} is not expected here{expected}")

    def _describe(self, terminals: Iterable[str]) -> str:
        choices = sorted({self._spelling(name) for name in terminals})
        if len(choices) > _MOST_EXPECTED:
            # After a whole expression any operator may come, but a closing mark is more likely.
            choices = [each for each in choices if each in ("';'", "')'", "']'", "'}'", "','")]
        return f"; try {' or '.join(choices)}" if choices else ""

    def _spelling(self, terminal: str) -> str:
        if terminal == "$END":
            return "the end"
        pattern = self.lark.get_terminal(terminal).pattern
        if isinstance(pattern, PatternStr):
            return repr(pattern.value)
        words = terminal.strip("_").lower().replace("_", " ")
        return f"an {words}" if words[0] in "aeiou" else f"a {words}"


def span_of(source: Source, node: Tree[Any] | Token) -> Span:
    if isinstance(node, Token):
        return source.span(node.start_pos or 0, node.end_pos or 0)
    return source.span(0, 0) if node.meta.empty else source.span(*_ends(node))


def _ends(node: Tree[Any]) -> tuple[int, int]:
    return node.meta.start_pos, node.meta.end_pos


def _stray(source: Source, position: int) -> ProgramError:
    character = source.text[position]
    if character in "\"'`":
        message = "this quote is not closed"
    elif character in "\u2018\u2019\u201c\u201d":
        message = "this is a curly quote; use a straight one"
    else:
        message = f"{character!r} is not expected here"
    return source.span(position, position + 1).error(message)


def _check_nesting(source: Source, tree: Tree[Token]) -> None:
    level = [tree]
    for _ in range(MAX_NESTING):
        level = [child for node in level for child in node.children if isinstance(child, Tree)]
    if level:
        message = f"this is nested more than {MAX_NESTING} deep; name a part of it"
        raise span_of(source, level[0]).error(message)
