"""Each page's commands run in order in a shell, and print what it shows. ``...`` is any text."""

import doctest
import os
import re
import subprocess
import sysconfig

import pytest

from tests.docs.built.command_inputs import write_inputs
from tests.docs.commands import PAGES, commands_of, name_of

RUN_BY_OTHER_TESTS = {"tutorial.md", "changed-rules.md", "spec/locking.md"}
ONLY_PARSED = {
    "it needs a server": r"s3://|kafka://|^ray ",
    "it installs, or runs tests": r"\b(pip|venv|tox|pytest)\b",
    "it takes minutes": r"benchmarks/|python -m tests\.",
    "`tox -e check` and the proofs' tests do its work": r"^pointstamp (check|prove)\s*(#.*)?$",
    "`tox -e warp` does its work": r"road-speeds/analyse",
}
SHORTENED = {
    r"^(pointstamp check [^#]*)": r"\1 --seed 1 --schedules 6 ",
    r"traffic --seconds \d+": "traffic --seconds 40 --vehicles 50",
}
WITH_OTHER_NUMBERS = {"fdb.md", "monitoring.md", "traces.md"}
"""What these show depends on the size of the reader's input, or on a free port."""
FINDING_A_VIOLATION = r"myflow\.py|^pointstamp replay"


def runnable(page):
    if name_of(page) in RUN_BY_OTHER_TESTS:
        return []
    excluded = re.compile("|".join(ONLY_PARSED.values()))
    return [command for command in commands_of(page) if not excluded.search(command.line)]


def run(line, folder):
    for pattern, replacement in SHORTENED.items():
        line = re.sub(pattern, replacement, line)
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
    return subprocess.run(
        ["bash", "-o", "pipefail", "-c", line],
        cwd=folder,
        env={**os.environ, "PATH": path},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )


@pytest.mark.parametrize("page", list(filter(runnable, PAGES)), ids=name_of)
def test_a_pages_commands_run(page, tmp_path):
    write_inputs(tmp_path)
    for line, shown in runnable(page):
        finished = run(line, tmp_path)
        told = f"$ {line}\n{finished.stdout}"
        assert finished.returncode == bool(re.search(FINDING_A_VIOLATION, line)), told
        if name_of(page) in WITH_OTHER_NUMBERS:
            shown = re.sub(r"\b\d[\d,]*", "...", shown)
        assert doctest.OutputChecker().check_output(
            shown + "...", finished.stdout, doctest.ELLIPSIS
        ), told
        for written in re.findall(r"--output '?[\w-]+=(\w+\.(?:csv|parquet))", line):
            assert (tmp_path / written).stat().st_size, told
