import os

import pytest

JARS = os.environ.get("POINTSTAMP_TEST_KAFKA")

# Without the extra, these could not even be imported. `tox -e kafka` runs them.
_NEED_A_BROKER = [
    "test_connecting.py",
    "test_event_time.py",
    "test_kills.py",
    "test_reading.py",
    "test_writing.py",
]
collect_ignore = [] if JARS else [*_NEED_A_BROKER, "broker.py", "tripping.py"]


@pytest.fixture(scope="session")
def broker():
    from tests.kafka.broker import Broker

    with Broker(JARS) as started:
        yield started


@pytest.fixture(autouse=True)
def in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
