"""Runs the bare check on a copy of the tree, each time in a fork of this process."""

import compileall
import contextlib
import importlib
import json
import os
import resource
import signal
import sys
import tempfile
import traceback
from collections.abc import Callable
from pathlib import Path
from py_compile import PycInvalidationMode
from typing import NamedTuple

import coverage
from population import Mutant, mutated_files

ROOTS = ("spec", "model", "impl", "checker", "proofs")
LIBRARIES = ("click", "hypothesis.strategies", "networkx", "numpy", "pyarrow", "rich.console", "z3")
MOST_BYTES = 8 << 30


class Verdict(NamedTuple):
    outcome: str
    """`violation`, `crash`, `time-out`, or else the check's own `holds` or `inconclusive`."""
    detail: str
    seconds: float
    """Of processor time."""


class Judge:
    def __init__(self, tree: Path, arguments: list[str]) -> None:
        self._tree = tree
        self._arguments = arguments
        sys.path[:0] = [str(tree / root) for root in ROOTS]
        # Checked by hash, so that no mutant can be mistaken for the file that it replaced.
        compileall.compile_dir(tree, quiet=1, invalidation_mode=PycInvalidationMode.CHECKED_HASH)
        for library in LIBRARIES:
            importlib.import_module(library)
        sys.dont_write_bytecode = True

    def unmutated(self) -> Verdict:
        return Verdict(*_in_fork(self._check, most_seconds=3600))

    def unrun_statements(self) -> dict[str, list[int]]:
        """For each file, the first line of each statement that the unmutated check never runs."""

        def measure() -> tuple[str, dict[str, list[int]]]:
            files = list(map(str, mutated_files(self._tree)))
            tracer = coverage.Coverage(data_file=None, config_file=False, include=files)
            with tracer.collect():
                outcome, _ = self._check()
            return outcome, {file: tracer.analysis2(file)[3] for file in files}

        outcome, unrun, _ = _in_fork(measure, most_seconds=3600)
        if outcome != "holds":
            sys.exit(f"Under coverage, the unmutated check gives {outcome}: {unrun}")
        return unrun

    def judge(self, mutant: Mutant, most_seconds: int) -> Verdict:
        mutant.path.write_text(mutant.source)
        try:
            return Verdict(*_in_fork(self._check, most_seconds))
        finally:
            mutant.path.write_text(mutant.module.code)

    def _check(self) -> tuple[str, str]:
        from pointstamp.cli.main import main
        from pointstamp_checker import campaign

        assert Path(campaign.__file__).is_relative_to(self._tree)
        # Shrinking comes after the verdict, and would take most of the time.
        assert callable(campaign.shrink)
        campaign.shrink = lambda found, *arguments, **keywords: found
        output = Path("report.json")
        with output.open("w") as file, contextlib.redirect_stdout(file):  # noqa: SIM117
            with contextlib.suppress(SystemExit):
                main(["check", "--json", *self._arguments])
        report = json.loads(output.read_text())
        for violation in report["violations"]:
            return "violation", " ".join(violation["explanation"].split())[:300]
        return report["verdict"], ""


def _in_fork(work: Callable[[], tuple[str, object]], most_seconds: int) -> tuple:
    """What `work` returns, and the processor time that it took."""
    with tempfile.TemporaryDirectory() as folder:
        result = Path(folder, "result.json")
        if not (child := os.fork()):
            try:
                os.chdir(folder)
                os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stderr.fileno())
                resource.setrlimit(resource.RLIMIT_CPU, (most_seconds, most_seconds + 1))
                resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
                resource.setrlimit(resource.RLIMIT_DATA, (MOST_BYTES, MOST_BYTES))
                signal.alarm(10 * most_seconds)
                result.write_text(json.dumps(work()))
            except BaseException:
                result.write_text(json.dumps(["crash", traceback.format_exc()[-300:]]))
            finally:
                os._exit(0)
        _, status, usage = os.wait4(child, 0)
        seconds = round(usage.ru_utime + usage.ru_stime, 1)
        if not os.WIFSIGNALED(status):
            return *json.loads(result.read_text()), seconds
        cause = signal.Signals(os.WTERMSIG(status))
        is_late = cause in (signal.SIGXCPU, signal.SIGALRM)
        return "time-out" if is_late else "crash", cause.name, seconds
