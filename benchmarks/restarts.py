"""How soon output resumes after a kill, for the same job in pointstamp and in Bytewax."""

import os
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from random import Random
from typing import NamedTuple

import psutil
from measure import JOBS, isolated

KILLS = 12
_POLL_SECONDS = 0.002
_PATIENCE_SECONDS = 60


class Resumption(NamedTuple):
    """Seconds from a kill. They differ where a restart cuts the output back and writes it again."""

    until_written: float
    until_new: float
    """Until the output is longer than it was at the kill."""


def resumption_times(words: Path, disk: Path, peers: Path) -> dict[str, Resumption]:
    """The medians."""
    cases = {
        "Bytewax, job killed and run again": (_bytewax, peers, False),
        "pointstamp, job killed and run again": (_pointstamp, Path(sys.executable), False),
        "pointstamp, one worker killed": (_pointstamp, Path(sys.executable), True),
    }
    medians = {}
    for label, (command_for, python, only_worker) in cases.items():
        with tempfile.TemporaryDirectory(dir=disk) as folder:
            output = Path(folder, "counts.txt")
            command = command_for(python, words, output, Path(folder, "checkpoints"))
            times = list(_kill_repeatedly(isolated(command), output, only_worker))
        print(label, " ".join(f"{each.until_new:.2f}" for each in times), file=sys.stderr)
        medians[label] = Resumption(*map(statistics.median, zip(*times, strict=True)))
    return medians


def _pointstamp(python: Path, words: Path, output: Path, checkpoints: Path) -> list[str | Path]:
    return [
        *(python, "-m", "pointstamp", "run", "recovery_flows.py:running_count", "--workers", "2"),
        *("--input", f"lines={words}", "--output", f"counts={output}"),
        *("--checkpoint-dir", checkpoints, "--checkpoint-every", "1", "--max-restarts", str(KILLS)),
    ]


def _bytewax(python: Path, words: Path, output: Path, checkpoints: Path) -> list[str | Path]:
    checkpoints.mkdir()
    output.touch()
    subprocess.run([python, "-m", "bytewax.recovery", checkpoints, "1"], check=True)
    flow = f"bytewax_recovery:running_count({str(words)!r}, {str(output)!r})"
    return [python, "-m", "bytewax.run", flow, "-r", checkpoints, "-s", "1", "-b", "0"]


def _kill_repeatedly(
    command: list[str | Path], output: Path, only_worker: bool
) -> Iterator[Resumption]:
    """The kills are spread evenly over the interval between two checkpoints."""
    delays = [3 + kill / KILLS for kill in range(KILLS)]
    Random(0).shuffle(delays)
    job = _start(command)
    try:
        _wait_for_more(output, 0, job)
        for delay in delays:
            time.sleep(delay)
            workers = _workers_of(job) if only_worker else set()
            killed_at = time.monotonic()
            if only_worker:
                next(iter(workers)).kill()
                # A commit that was under way may still publish, which is no resumption.
                while _workers_of(job) <= workers:
                    time.sleep(_POLL_SECONDS)
            else:
                _kill(job)
            size = output.stat().st_size
            job = job if only_worker else _start(command)
            written_at = _wait_for_more(output, size, job)
            yield Resumption(written_at - killed_at, time.monotonic() - killed_at)
    finally:
        _kill(job)


def _start(command: list[str | Path]) -> subprocess.Popen[bytes]:
    return subprocess.Popen(command, cwd=JOBS, start_new_session=True)


def _kill(job: subprocess.Popen[bytes]) -> None:
    if job.poll() is None:
        os.killpg(job.pid, signal.SIGKILL)
    job.wait()


def _workers_of(job: subprocess.Popen[bytes]) -> set[psutil.Process]:
    if job.poll() is not None:
        raise SystemExit(f"{job.args} has ended")
    workers = set()
    for child in psutil.Process(job.pid).children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            if child.name().startswith("ps-worker"):
                workers.add(child)
    return workers


def _wait_for_more(output: Path, size: int, job: subprocess.Popen[bytes]) -> float:
    """Wait until the output is longer than `size`. Returns when it first grew at all."""
    deadline = time.monotonic() + _PATIENCE_SECONDS
    least, grew_at = size, None
    while (current := output.stat().st_size if output.exists() else 0) <= size:
        if job.poll() is not None or time.monotonic() > deadline:
            raise SystemExit(f"no more output came from {job.args}")
        least = min(least, current)
        if current > least and grew_at is None:
            grew_at = time.monotonic()
        time.sleep(_POLL_SECONDS)
    return grew_at or time.monotonic()
