import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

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
