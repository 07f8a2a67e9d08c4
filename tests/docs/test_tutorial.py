"""The tutorial's commands, in order, give the output that it shows. ``...`` stands for any text."""

import doctest
import re
import shutil
import subprocess
import sys

from tests.docs.sites import ROOT

SESSION = re.compile(r"^```console\n\$ (.*?)\n(.*?)^```", re.MULTILINE | re.DOTALL)
PROGRAMS = {"python": f"'{sys.executable}'", "pointstamp": f"'{sys.executable}' -m pointstamp"}


def test_each_command_prints_what_the_tutorial_shows(tmp_path):
    shutil.copytree(ROOT / "docs" / "tutorial", tmp_path, dirs_exist_ok=True)
    page = (ROOT / "docs" / "tutorial.md").read_text()
    sessions = SESSION.findall(page)
    assert len(sessions) == page.count("\n$ ") > 0
    for command, shown in sessions:
        program, arguments = command.split(" ", 1)
        line = f"{PROGRAMS[program]} {arguments}"
        finished = subprocess.run(line, shell=True, cwd=tmp_path, capture_output=True, text=True)
        assert finished.returncode == ("violated: " in shown), finished.stderr
        is_alike = doctest.OutputChecker().check_output(shown, finished.stdout, doctest.ELLIPSIS)
        assert is_alike, finished.stdout
