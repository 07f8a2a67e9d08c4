"""Feeding lines to a `Console`: from a prompt, or from a script."""

import io
from collections.abc import Iterable, Iterator
from typing import BinaryIO

import click
from prompt_toolkit import PromptSession
from prompt_toolkit.completion import CompleteEvent, Completer, Completion
from prompt_toolkit.document import Document

from pointstamp import InputError
from pointstamp_checker.explorer.console import Console
from pointstamp_checker.explorer.printing import visible
from pointstamp_checker.explorer.stepping import Explorer


def run_script(explorer: Explorer, script: BinaryIO) -> None:
    """Echoes each command before what it prints, and stops at the first that is bad."""
    console = Console(explorer)
    _print(console.greet())
    lines = io.TextIOWrapper(script, encoding="utf-8-sig", errors="surrogateescape")
    for number, line in enumerate(map(str.strip, lines), 1):
        if any(c == "\0" or "\udc80" <= c <= "\udcff" for c in line) and not line.startswith("#"):
            raise InputError(f"line {number} of the script is not UTF-8 text; save it as that")
        _print([f"> {line}"] if line else [])
        try:
            _print(console.run(line))
        except InputError as error:
            raise InputError(f"line {number} of the script: {_safe(error)}") from None
        if console.is_over:
            return


def run_prompt(explorer: Explorer) -> None:
    console = Console(explorer)
    _print([*console.greet(), "Tab completes. `actions` lists the steps, and `help` the commands."])
    completer = _Lines()
    session: PromptSession[str] = PromptSession(completer=completer, complete_while_typing=False)
    while not console.is_over:
        try:
            completer.lines = console.completions()
            _print(console.run(session.prompt(f"step {explorer.step}> ")))
        except InputError as error:
            click.echo(_safe(error), err=True)
        except KeyboardInterrupt:
            continue  # It gives up a line, or a long command, and keeps the run.
        except EOFError:
            return


class _Lines(Completer):
    def __init__(self) -> None:
        self.lines: list[str] = []

    def get_completions(
        self, document: Document, complete_event: CompleteEvent
    ) -> Iterator[Completion]:
        typed = document.text_before_cursor.lstrip()
        commands = {line for line in self.lines if " " not in line}
        for line in self.lines:
            # A command's arguments are offered once the command has been typed.
            is_premature = " " not in typed and line.split()[0] in commands - {line}
            if line.startswith(typed) and not is_premature:
                yield Completion(line, -len(typed))


def _print(lines: Iterable[str]) -> None:
    for line in lines:
        click.echo(visible(line))


def _safe(error: InputError) -> str:
    return "\n".join(map(visible, str(error).splitlines()))
