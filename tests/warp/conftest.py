import os

import pytest

# Without the extras, these could not even be imported. `tox -e warp` runs them.
collect_ignore_glob = [] if os.environ.get("POINTSTAMP_TEST_WARP") else ["*"]


@pytest.fixture(scope="session")
def city(tmp_path_factory):
    """The folders of some small data sets, by name."""
    from tests.warp.city import write_city

    return write_city(tmp_path_factory.mktemp("city"))


@pytest.fixture(scope="session")
def warm(city):
    """One session for all tests that leave its workers alive, since they are slow to start."""
    from pointstamp.warp import Session

    with Session(city, workers=2) as session:
        yield session
