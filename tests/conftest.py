import gc
import os
import sys
from functools import partial
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from tests.simulation import simulate

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call():
    """On the Pythons that are installed without DataSketches, skip what is refused for its lack."""
    try:
        return (yield)
    except Exception as error:
        if sys.version_info >= (3, 14) and "needs datasketches" in str(error):
            pytest.skip("needs datasketches")
        raise


# Hypothesis mixes the constants of the modules loaded so far into its draws. To find them takes
# seconds, and a test's examples would then depend on which tests had run before it.
if providers := sys.modules.get("hypothesis.internal.conjecture.providers"):
    providers._get_local_constants = lambda: providers._local_constants

_OBJECTS_PER_COLLECTION = 20_000


def pytest_collection_finish():
    """Every module and test is loaded by now, and each search for garbage would go through all."""
    gc.collect()
    gc.freeze()
    gc.set_threshold(_OBJECTS_PER_COLLECTION)


@pytest.fixture(scope="session")
def data():
    """The folder of public data sets."""
    if not os.environ.get("POINTSTAMP_DATA"):
        pytest.skip("POINTSTAMP_DATA does not name the folder of public data sets")
    return Path(os.environ["POINTSTAMP_DATA"])


@pytest.fixture(
    params=[(1, True), (2, True), (3, False), (5, True)],
    ids=["1 worker", "2 workers", "3 workers, plain plan", "5 workers"],
)
def run(request):
    """Runs a test in each of several shapes, in this process."""
    workers, optimise = request.param
    return partial(simulate, workers=workers, optimise=optimise, seed=workers)
