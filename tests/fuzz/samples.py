"""Real files of each stored format, from which the cases are made."""

import atexit
import shutil
import tempfile
from functools import cache
from pathlib import Path

from tests.stored.archives import kept, unpack

_TESTS = Path(__file__).parents[1]

SCHEDULES = _TESTS / "checker/storage/version_1"
TRACES = _TESTS / "checker/traces/version_1"


@cache
def fixture(name):
    """A folder with what the first release stored. It is not to be changed."""
    folder = Path(tempfile.mkdtemp(prefix="pointstamp-sample-"))
    atexit.register(shutil.rmtree, folder)
    return unpack(kept(name)[0], folder)
