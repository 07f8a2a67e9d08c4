import doctest
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from pointstamp_checker.alone import claims

DOCS = Path(__file__).parents[2] / "docs"
PAGE = (DOCS / "changed-rules.md").read_text()
PAGES = PAGE + (DOCS / "spec" / "locking.md").read_text()
FILES = re.findall(r"^```\{code-block\} python\n:caption: (\S+)\n(.*?)^```", PAGES, re.M | re.S)
SESSIONS = re.findall(r"^```console\n\$ (.*?)\n(.*?)^```", PAGES, re.M | re.S)
PROGRAMS = {"python": [sys.executable], "pointstamp": [sys.executable, "-m", "pointstamp"]}


@pytest.mark.slow
@pytest.mark.parametrize(("command", "shown"), SESSIONS, ids=[command for command, _ in SESSIONS])
def test_a_command_prints_what_the_page_shows(command, shown, tmp_path):
    for name, text in FILES:
        (tmp_path / name).write_text(text)
    program, *arguments = shlex.split(command)
    finished = subprocess.run(
        [*PROGRAMS[program], *arguments], cwd=tmp_path, capture_output=True, text=True
    )
    is_shown = doctest.OutputChecker().check_output(shown, finished.stdout, doctest.ELLIPSIS)
    assert is_shown, finished.stdout + finished.stderr


def test_the_page_has_examples_and_names_every_harm():
    assert FILES
    assert SESSIONS
    assert all(f"| `{harm}` |" in PAGE for harm in claims.HARMS)
