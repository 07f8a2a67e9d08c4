"""What may be typed at a cursor. The text before it is compiled, with its brackets closed."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple, NoReturn

from lark import Token, Tree

from pointstamp import InputError
from pointstamp.syntax.source import Source
from pointstamp.warp.fdb.database import Database
from pointstamp.warp.plan import Stage
from pointstamp.warp.wfl import records
from pointstamp.warp.wfl.compiler import Compiler
from pointstamp.warp.wfl.flows import Flow, Stored
from pointstamp.warp.wfl.host import Host
from pointstamp.warp.wfl.indexing import path_of
from pointstamp.warp.wfl.interpreter import Interpreter
from pointstamp.warp.wfl.names import function_names, names_in
from pointstamp.warp.wfl.operators import OPERATORS
from pointstamp.warp.wfl.parser import KEYWORDS, spelled
from pointstamp.warp.wfl.terms import Term
from pointstamp.warp.wfl.values import Module, Node, Scope, Value

_CURSOR = "cursor\N{GREEK CAPITAL LETTER PSI}"
_PIECES = re.compile(r"""(?:\#|//)[^\n]*|(["'`])((?:(?!\1)[^\\\n]|\\.)*+)(\1)?|[][(){}]""")
_CLOSING = {"(": ")", "[": "]", "{": "}"}
_ENDINGS = ("", " AND 0", " else 0")


class Completions(NamedTuple):
    start: int
    choices: list[str]
    """Each replaces the text from `start` up to the cursor."""


def complete(interpreter: Interpreter, text: str, cursor: int) -> Completions:
    """It runs no query, writes nothing, and changes no variable."""
    before = text[:cursor]
    closers, last = _open_brackets(before)
    if last is not None and last.end() == len(before) and last[0][0] in "#/":
        return Completions(cursor, [])
    if last is not None and last.end() == len(before) and last[1] and not last[3]:
        quote, typed, start = last[1], last[2], last.start()
        if quote != "`":
            found = _probed(interpreter, f'{before[:start]}"{_CURSOR}"', closers, typed)
            escaped = (re.sub(rf"[\\{quote}]", r"\\\g<0>", each) for each in found or ())
            return Completions(start + 1, _starting_with(typed, escaped))
    else:
        typed = re.split(r"\W", before[-200:])[-1]
        start = len(before) - len(typed)
    names = _probed(interpreter, before[:start] + _CURSOR, closers, typed)
    if names is None:
        names = [*interpreter.variables, *function_names()] if typed else []
    choices = list(map(spelled, _starting_with(typed, names)))
    if typed and not before[:start].rstrip().endswith("."):
        choices += _starting_with(typed, KEYWORDS)
    return Completions(start, choices)


def _starting_with(typed: str, names: Iterable[str]) -> list[str]:
    return sorted({name for name in names if name.casefold().startswith(typed.casefold())})


def _open_brackets(text: str) -> tuple[str, re.Match[str] | None]:
    """What would close them, and the last comment, quotation or bracket."""
    closers: list[str] = []
    piece = None
    for piece in _PIECES.finditer(text):
        if piece[0] in _CLOSING:
            closers.append(_CLOSING[piece[0]])
        elif closers and piece[0] == closers[-1]:
            closers.pop()
    return "".join(reversed(closers)), piece


def _probed(interpreter: Interpreter, text: str, closers: str, typed: str) -> list[str] | None:
    for ending in _ENDINGS:
        try:
            source = Source.of(text + ending + closers)
            scope = Scope(source, outer=Scope(source, interpreter.variables))
            _Prober(_ReadOnly(interpreter.host), typed).program(scope)
        except _Found as found:
            return found.choices
        except InputError:
            continue
    return None


class _Found(Exception):  # noqa: N818
    def __init__(self, choices: Iterable[str]) -> None:
        self.choices = list(choices)


class _ReadOnly:
    """A host in which every flow is empty."""

    def __init__(self, host: Host) -> None:
        self.names, self.open = host.names, host.open

    def run(self, plan: Stage) -> Any:
        return plan.schema.empty_table()

    def save(self, plan: Stage, name: str, indices: Sequence[str]) -> int:
        return 0

    def export(self, plan: Stage, path: Path, format: str) -> int:
        return 0


class _Prober(Compiler):
    """Stops when it comes to the cursor."""

    def __init__(self, host: Any, typed: str) -> None:
        super().__init__(host)
        self._typed = typed
        self._database: Database | None = None

    def value(self, node: Node, scope: Scope) -> Value:
        parts: list[Any] = node.children
        if node.data == "method" and parts[1] in ("join", "to_dict") and len(parts) < 5:
            # A call that is being typed may lack arguments. They come after the cursor.
            is_unfinished = _CURSOR in scope.source.text[parts[1].start_pos : node.meta.end_pos]
            wanted = 5 if parts[1] == "join" else 4
            if is_unfinished:
                node = Tree("method", parts + parts[-1:] * (wanted - len(parts)), node.meta)
        if node.data == "name" and parts[0] == _CURSOR:
            raise _Found([*names_in(scope), *(function_names() if self._typed else ())])
        if node.data == "member" and parts[1] == _CURSOR:
            raise _Found(self._members(self.value(parts[0], scope)))
        if node.data in ("binary", "in", "call", "method") and _ends_in_text(parts[-1]):
            self._values(node, scope)
        value = super().value(node, scope)
        if isinstance(value, Flow):
            self._database = _database_below(value)
        return value

    def _members(self, subject: Value) -> list[str]:
        if isinstance(subject, Flow):
            return list(OPERATORS)
        if isinstance(subject, Module):
            return list(subject.variables)
        return (
            records.field_names(subject) if isinstance(subject, Term) else []
        ) or function_names()

    def _values(self, node: Node, scope: Scope) -> NoReturn:
        subject, *others = node.children[node.data == "call" :]
        if not others:
            raise _Found(self.host.names() if node.children[0] == "fdb" else ())
        database, term = self._database, self.value(subject, scope)  # type: ignore[arg-type]
        if database is None or not isinstance(term, Term):
            raise _Found(())
        path = path_of(term, dict.fromkeys(term.variables, ""))
        raise _Found(database.values(path, self._typed) if path else ())


def _ends_in_text(node: Node | Token | None) -> bool:
    """Whether this is the quotation with the cursor, or a list that ends in it."""
    if node is None or isinstance(node, Token) or not node.children:
        return False
    if node.data == "array":
        return _ends_in_text(node.children[-1])
    return node.data == "text" and node.children[0] == f'"{_CURSOR}"'


def _database_below(flow: Flow) -> Database | None:
    if isinstance(flow, Stored):
        return flow.database
    return _database_below(flow.sources[0]) if flow.sources else None
