"""Running one job script in one configuration."""

import json
import subprocess
import sys
import time
from collections.abc import Callable, Mapping
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

JOBS = Path(__file__).parent / "jobs"

# The peers need only loopback, so where it is possible they get nothing else.
_LOOPBACK_ONLY = ["unshare", "-rn", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]


class Case(NamedTuple):
    engine: str
    workload: str
    threads: int = 1
    """Threads in a process; for pointstamp, worker processes."""
    processes: int = 1
    folder: str = "."

    @property
    def shape(self) -> str:
        if self.engine == "pointstamp":
            return f"{self.threads} worker" + "s" * (self.threads > 1)
        return f"{self.processes} proc. x {self.threads} thr."


def measure(case: Case, inputs: Path, peers_python: Path) -> dict[str, Any]:
    python = sys.executable if case.engine == "pointstamp" else peers_python
    command = [python, JOBS / f"{case.engine}_jobs.py", case.workload, inputs / case.folder]
    command += ["-w", str(case.threads), "-p", str(case.processes)]
    finished = subprocess.run(isolated(command), capture_output=True, text=True)
    if finished.returncode:
        raise SystemExit(f"{case} failed:\n{finished.stderr}")
    return json.loads(finished.stdout.splitlines()[-1])


class Finished(NamedTuple):
    output: str
    seconds: float
    """From the start of the process to its exit."""


def finished_process(*arguments: str | Path) -> Finished:
    """Runs a fresh interpreter with these arguments."""
    began = time.perf_counter()
    finished = subprocess.run([sys.executable, *arguments], capture_output=True, text=True)
    if finished.returncode:
        raise SystemExit(f"{arguments} failed:\n{finished.stderr}")
    return Finished(finished.stdout, time.perf_counter() - began)


def process_seconds(*arguments: str | Path) -> float:
    return finished_process(*arguments).seconds


def in_turns(cases: Mapping[str, Callable[[], Any]], repeats: int) -> dict[str, list[Any]]:
    """The cases take turns, so that a slow minute costs each of them alike."""
    turns = [{name: case() for name, case in cases.items()} for _ in range(repeats)]
    return {name: [turn[name] for turn in turns] for name in cases}


def isolated(command: list[str | Path]) -> list[str | Path]:
    return [*_LOOPBACK_ONLY, *command] if _can_isolate() else command


@cache
def _can_isolate() -> bool:
    try:
        return not subprocess.run([*_LOOPBACK_ONLY, "true"], capture_output=True).returncode
    except FileNotFoundError:
        return False
