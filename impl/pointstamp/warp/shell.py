"""The interactive shell: a prompt that completes fields and values."""

import re
import shlex
import sys
from collections.abc import Callable, Iterator

from prompt_toolkit import PromptSession
from prompt_toolkit.completion import CompleteEvent, Completer, Completion
from prompt_toolkit.document import Document
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent

from pointstamp import InputError, PointstampError
from pointstamp.syntax.source import suggestion
from pointstamp.warp.display.values import text_of
from pointstamp.warp.results import Result
from pointstamp.warp.session import Engine, Session

_HELP = """\
Type a query. Tab completes, and Ctrl-C cancels. A line goes on after a sign or an open bracket.
:schemas             the data sets and their fields
:attach NAME DIR     add a data set
:explain QUERY       how a query would run
:map FILE [FIELD]    draw the last result in an .html or .svg file, coloured by a field
:quit                or Ctrl-D"""

_QUOTED_OR_COMMENT = re.compile(r"""(?P<quote>["'`])(?:\\.|[^\\\n])*?(?P=quote)|(?://|#).*""")
_WORD_OPERATORS = r"\b(?i:and|or|in|between|not\s+in|not\s+between|else)\b"
_GOES_ON = re.compile(rf"[-+*/%.=<>&|]|!=|{_WORD_OPERATORS}")
_NEEDS_MORE = re.compile(rf"(?:[-+*/%.=<>&|]|{_WORD_OPERATORS})\Z")


class Shell:
    def __init__(self, session: Session, engine: Engine, timeout: float | None) -> None:
        self._session = session
        self._engine = engine
        self._timeout = timeout
        self._last: Result | None = None
        self._commands: dict[str, Callable[[str], None]] = {
            ":help": lambda _: print(_HELP),
            ":schemas": self._show_schemas,
            ":attach": lambda text: session.attach(*_words(text, ":attach NAME DIR", 2, 2)),
            ":explain": lambda text: print(session.explain(text)),
            ":map": self._draw,
        }

    def run(self) -> None:
        """At a terminal, an error is shown. From a pipe or a file, the first one is raised."""
        is_interactive = sys.stdin.isatty()
        for text in self._prompted() if is_interactive else _piped():
            if text.strip() == ":quit":
                return
            try:
                self._obey(text.strip())
            except (PointstampError, KeyboardInterrupt) as error:
                if not is_interactive:
                    raise
                print(str(error) or "cancelled", file=sys.stderr)

    def _prompted(self) -> Iterator[str]:
        print("WarpFlow. Type :help for help.")
        keys = KeyBindings()
        keys.add("enter")(_enter)
        prompt: PromptSession[str] = PromptSession(
            "wfl> ",
            completer=_Completer(self._session, [*self._commands, ":quit"]),
            complete_while_typing=False,
            key_bindings=keys,
            multiline=True,
        )
        while True:
            try:
                yield prompt.prompt()
            except KeyboardInterrupt:
                continue
            except EOFError:
                return

    def _obey(self, text: str) -> None:
        if text.startswith(":"):
            name, _, rest = text.partition(" ")
            if name not in self._commands:
                hint = suggestion(name, self._commands) or "; :help lists them"
                raise InputError(f"there is no command {name}{hint}")
            self._commands[name](rest)
        elif text:
            result = self._session.query(text, engine=self._engine, timeout=self._timeout)
            if result.table.num_columns:
                self._last = result
                print(result)
            if result.statistics.shards:
                print(result.statistics, file=sys.stderr)

    def _show_schemas(self, _: str) -> None:
        for name, schema in self._session.schemas().items():
            print(text_of(name))
            for field in schema:
                print(f"  {text_of(field.name)}: {text_of(field.type, 200)}")

    def _draw(self, text: str) -> None:
        path, *color = _words(text, ":map FILE [FIELD]", 1, 2)
        if self._last is None:
            raise InputError("there is no result to draw yet")
        self._last.map(*color).save(path)
        print(f"wrote {path}")


class _Completer(Completer):
    def __init__(self, session: Session, commands: list[str]) -> None:
        self._session = session
        self._commands = commands

    def get_completions(self, document: Document, event: CompleteEvent) -> Iterator[Completion]:
        text, cursor = document.text, document.cursor_position
        command = re.match(r":\w*\s?", text)
        skipped = command.end() if command else 0
        if command and not command[0][-1].isspace():
            start, choices = 0, [each for each in self._commands if each.startswith(text)]
        else:
            start, found = self._session._completions(text[skipped:], max(cursor - skipped, 0))
            start, choices = start + skipped, list(found)
        for choice in choices:
            yield Completion(choice, min(start - cursor, 0))


def _enter(event: KeyPressEvent) -> None:
    """An empty line always ends a statement, so that a wrong one can be heard."""
    buffer = event.current_buffer
    has_last_line = bool(buffer.text.rpartition("\n")[2].strip())
    if buffer.complete_state and buffer.complete_state.current_completion:
        buffer.complete_state = None
    elif has_last_line and _is_unfinished(buffer.text):
        buffer.newline()
    else:
        buffer.validate_and_handle()


def _code_of(text: str) -> str:
    """Without comments, and with nothing between quotation marks."""
    return _QUOTED_OR_COMMENT.sub(lambda found: "''" if found["quote"] else "", text).strip()


def _is_command(text: str) -> bool:
    """One that has no query in it, and so is one line."""
    return text.lstrip().startswith(":") and not text.lstrip().startswith(":explain")


def _is_unfinished(text: str) -> bool:
    code = _code_of(text)
    is_open = sum(map(code.count, "([{")) > sum(map(code.count, ")]}"))
    return not _is_command(text) and (is_open or bool(_NEEDS_MORE.search(code)))


def _piped() -> Iterator[str]:
    """A script's statements end where they would in a program."""
    text = ""
    for line in (each.removeprefix("\ufeff") for each in sys.stdin):
        code = _code_of(line)
        if not _is_unfinished(text) and code and not _GOES_ON.match(code):
            yield text
            text = ""
        if _is_command(line) and not text:
            yield line
        elif text or code:
            text += line
    yield text


def _words(text: str, usage: str, least: int, most: int) -> list[str]:
    try:
        words = shlex.split(text)
    except ValueError:
        words = []
    if not least <= len(words) <= most:
        raise InputError(f"write it as {usage}")
    return words
