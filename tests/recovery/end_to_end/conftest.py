import signal
from pathlib import Path

import pytest

from tests.recovery.end_to_end.flows import BRAKE
from tests.recovery.end_to_end.helpers import OPTIONS
from tests.recovery.processes import Process


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """Each test has a folder of its own, in which the brake is on."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "1")
    Path(BRAKE).touch()


@pytest.fixture
def python():
    """Starts Python in the background. Whatever is left of it ends with the test."""
    started = []

    def python(arguments, **options):
        started.append(Process(arguments.split(), **options))
        return started[-1]

    yield python
    for process in started:
        process.signal_all(signal.SIGKILL)
        process.wait()


@pytest.fixture
def spawn(python):
    """Starts `pointstamp run`, with checkpoints."""
    return lambda arguments, **options: python(
        f"-m pointstamp run {OPTIONS} {arguments}", **options
    )
