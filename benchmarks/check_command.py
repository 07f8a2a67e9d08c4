"""Running `pointstamp check` as a user does, and timing the whole process."""

import json
import resource
import subprocess
import sys
import tempfile
import time
from typing import Any, NamedTuple

RELAY = "pointstamp_checker.exhaustive.relay:build"

# Holds, violated and inconclusive. Each comes with a report.
_VERDICT_STATUSES = (0, 1, 3)


class Checked(NamedTuple):
    report: dict[str, Any]
    seconds: float
    cpu_seconds: float
    """Of all its processes together."""

    @property
    def search(self) -> dict[str, Any]:
        return self.report["coverage"]["searches"][0]

    @property
    def counts(self) -> tuple[int, int]:
        return self.search["states"], self.search["transitions"]

    @property
    def is_exhausted(self) -> bool:
        return set(self.report["properties"].values()) - {"inapplicable"} == {"exhausted"}


def check(*arguments: object, shows_progress: bool = False) -> Checked:
    command = [sys.executable, "-m", "pointstamp", "check", *map(str, arguments), "--json"]
    errors = None if shows_progress else subprocess.PIPE
    # A folder of its own, for the counterexamples that it saves.
    with tempfile.TemporaryDirectory() as folder:
        began, cpu_before = time.perf_counter(), _cpu_seconds_of_children()
        finished = subprocess.run(
            command, cwd=folder, stdout=subprocess.PIPE, stderr=errors, text=True
        )
        seconds, cpu_seconds = time.perf_counter() - began, _cpu_seconds_of_children() - cpu_before
    if finished.returncode not in _VERDICT_STATUSES or not finished.stdout:
        raise SystemExit(f"{' '.join(command)} failed:\n{finished.stderr or ''}")
    return Checked(json.loads(finished.stdout), seconds, cpu_seconds)


def search_relay(
    *arguments: object,
    epochs: int = 2,
    rounds: int = 2,
    in_flight: int = 1,
    shows_progress: bool = False,
) -> Checked:
    size = "--param", f"epochs={epochs}", "--param", f"rounds={rounds}", "--in-flight", in_flight
    return check(
        RELAY, "--strategy", "exhaustive", *size, *arguments, shows_progress=shows_progress
    )


def _cpu_seconds_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime
