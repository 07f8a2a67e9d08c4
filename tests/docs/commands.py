"""The commands in the manual's `sh` and `console` blocks, and the output that it shows."""

import re
import shlex
from pathlib import Path
from typing import NamedTuple

from tests.docs.sites import ROOT

PAGES = sorted([ROOT / "README.md", *ROOT.glob("docs/*.md"), *ROOT.glob("docs/spec/*.md")])
BLOCK = re.compile(r"^```(sh|console)\n(.*?)^```", re.MULTILINE | re.DOTALL)


class Command(NamedTuple):
    line: str
    shown: str = ""

    @property
    def words(self):
        return shlex.split(self.line.replace("\\\n", " "), comments=True)


def name_of(page: Path):
    return page.relative_to(ROOT).as_posix().removeprefix("docs/")


def commands_of(page: Path):
    return [
        each for kind, text in BLOCK.findall(page.read_text()) for each in _in_block(kind, text)
    ]


def _in_block(kind, text):
    commands = []
    for line in text.splitlines():
        if commands and _goes_on(commands[-1].line):
            commands[-1] = Command(f"{commands[-1].line}\n{line}")
        elif kind == "sh" or line.startswith("$ "):
            commands.append(Command(line.removeprefix("$ ")))
        else:
            commands[-1] = commands[-1]._replace(shown=f"{commands[-1].shown}{line}\n")
    return commands


def _goes_on(line):
    """Whether it ends in a backslash, or inside quotes."""
    try:
        shlex.split(line, comments=True)
    except ValueError:
        return True
    return False
