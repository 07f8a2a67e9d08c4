import os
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
