import os

import pytest

from tests.cluster.testbed import Testbed
from tests.s3.server import Server

# They need root, Ray and an S3 server, whose program this names. `tox -e cluster` runs them.
PROGRAM = os.environ.get("POINTSTAMP_TEST_CLUSTER")
collect_ignore_glob = [] if PROGRAM else ["test_*.py"]

_LEAN = {
    # At Ray's own 15, any other busy process keeps an agent from its heartbeats.
    "RAY_worker_niceness": "0",
    # Each would be a Python that starts for nothing, whenever the cluster does.
    "RAY_enable_worker_prestart": "0",
    "RAY_prestart_worker_first_driver": "0",
}


@pytest.fixture(scope="session")
def started():
    with Testbed() as testbed:
        storage = testbed.hosts["storage"]
        with Server(PROGRAM, storage.address, storage.prefix) as server:
            testbed.variables |= server.environment | _LEAN
            testbed.flags += ["--no-monitor", "--include-log-monitor=false"]
            testbed.s3_port = server.port
            testbed.start_ray()
            yield testbed


@pytest.fixture
def testbed(started):
    """With every host well again after each test."""
    started.mend()
    return started


@pytest.fixture
def folder(testbed, request):
    """One that every node sees."""
    path = testbed.shared / request.node.name.replace("[", "-").replace("]", "")
    path.mkdir()
    return path
