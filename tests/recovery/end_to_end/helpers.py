"""A process takes most of a second to start, so a test puts what it can into one job."""

import json
from pathlib import Path

import psutil
import pytest
from click.testing import CliRunner

import pointstamp as ps
from pointstamp.cli.main import main
from tests.recovery.end_to_end.flows import BRAKE
from tests.recovery.processes import newest, until, workers_of

FLOWS = "tests.recovery.end_to_end.flows"
OPTIONS = "--checkpoint-dir checkpoints --checkpoint-every 0.03"
ARGUMENTS = {"checkpoint_dir": "checkpoints", "checkpoint_every": 0.03}


def pointstamp(arguments):
    """The command, in this process."""
    return CliRunner().invoke(main, arguments.split(), catch_exceptions=False)


def command(arguments):
    return pointstamp(f"run {OPTIONS} {arguments}")


def finish(arguments):
    """Run the command to its end with the brake off, and return its figures."""
    release()
    result = command(f"{arguments} --json")
    assert result.exit_code == 0, result.stderr
    return json.loads(result.stdout)


def start(*arguments, **options):
    return ps.start(*arguments, **ARGUMENTS | options)


def run(*arguments, **options):
    """Run a job to its end with the brake off."""
    release()
    return ps.run(*arguments, **ARGUMENTS | options)


def release():
    Path(BRAKE).unlink(missing_ok=True)


def reach(job, condition):
    """Wait for something that a running job should bring about. Raises what it fails with."""

    def holds():
        with pytest.raises(TimeoutError):
            job.wait(0)
        return condition()

    until(holds)


def stop(job):
    job.stop()
    result = job.wait()
    assert not newest().is_finished
    return result


def interrupt(condition, *arguments, **options):
    """Run a job until the condition holds, and stop it in mid-run."""
    with start(*arguments, **options) as job:
        reach(job, condition)
        return stop(job)


def own_workers():
    """Those of a job that this process supervises."""
    return workers_of(psutil.Process())


def holders():
    """The operators that have state in the newest checkpoint."""
    manifest = newest()
    return {name for part in manifest.workers for name in part.holders} if manifest else set()


def lines_of(name):
    """The whole lines that a file has so far."""
    return Path(name).read_text().split("\n")[:-1] if Path(name).exists() else []


def numbers_in(name):
    return list(map(int, lines_of(name)))


def write_numbers(name, count):
    Path(name).write_text("".join(f"{number}\n" for number in range(count)))


def files_in(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}
