"""Real processes of the command, for the tests that kill them."""

import os
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil

from pointstamp.errors import CheckpointError
from pointstamp.recovery.ledger import newest_manifest
from pointstamp.recovery.store import FolderStore

ROOT = Path(__file__).parents[2]
PATIENCE_SECONDS = 90


def until(condition):
    """Wait for a true value, and return it."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (value := condition()):
        assert time.monotonic() < deadline, "the wait has timed out"
        time.sleep(0.015)
    return value


def newest(folder="checkpoints"):
    """The newest manifest, or None if there is none just now."""
    with suppress(CheckpointError):
        found = newest_manifest(FolderStore(str(folder)))
        return found and found[1]
    return None


def is_mid_run(manifest):
    return bool(manifest and manifest.workers and not manifest.is_finished)


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def workers_of(parent):
    return list(filter(is_worker, parent.children(recursive=True)))


def is_worker(process):
    with suppress(psutil.NoSuchProcess):
        if sys.platform == "linux":
            return process.name().startswith("ps-worker") and is_alive(process)
        return "--multiprocessing-fork" in process.cmdline()
    return False


class Process:
    """Python, with these arguments, in a process group of its own."""

    def __init__(self, arguments, folder=".", stdin=subprocess.DEVNULL, environment=None):
        path = os.pathsep.join(filter(None, [str(ROOT), os.environ.get("PYTHONPATH")]))
        self.popen = subprocess.Popen(
            [sys.executable, *arguments],
            cwd=folder,
            # NumPy's idle threads would spin as each process starts.
            env=os.environ
            | {"PYTHONPATH": path, "OPENBLAS_NUM_THREADS": "1", **(environment or {})},
            stdin=stdin,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
        )
        self.stdout = self.stderr = None
        self.process = psutil.Process(self.popen.pid)

    @property
    def has_ended(self):
        return not is_alive(self.process)

    def workers(self):
        return workers_of(self.process)

    def until(self, condition):
        """Wait for something that the process should bring about before it ends."""

        def holds():
            assert not self.has_ended, f"it ended with {self.wait()}: {self.stderr}"
            return condition()

        until(holds)

    def signal_all(self, number):
        if self.popen.returncode is None:  # Until it is reaped, the id cannot be another's.
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self.popen.pid, number)

    def wait(self):
        """The exit status. The workers hold its pipes too, so this shows that they have ended."""
        if self.stderr is None:
            self.stdout, self.stderr = self.popen.communicate(timeout=PATIENCE_SECONDS)
        return self.popen.returncode
