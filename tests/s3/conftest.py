import os
import secrets

import pytest

from tests.s3.server import BUCKET, Server, client_environment

PROGRAM = os.environ.get("POINTSTAMP_TEST_S3")

# Without the extra, these could not even be imported. `tox -e s3` runs them.
_NEED_A_SERVER = [
    "test_jobs.py",
    "test_reading.py",
    "test_starting.py",
    "test_store.py",
    "test_writing.py",
]
collect_ignore = [] if PROGRAM else [*_NEED_A_SERVER, "proxy.py"]


@pytest.fixture(autouse=True)
def in_a_place_of_its_own(tmp_path, monkeypatch):
    """No client can find the machine's own credentials, or any server but ours."""
    monkeypatch.chdir(tmp_path)
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        monkeypatch.delenv(name)
    send_clients_to("http://127.0.0.1:0", monkeypatch)


def send_clients_to(endpoint, monkeypatch):
    for name, value in client_environment(endpoint).items():
        monkeypatch.setenv(name, value)


@pytest.fixture(scope="session")
def server():
    with Server(PROGRAM) as started:
        yield started


@pytest.fixture(scope="session")
def shared_proxy(server):
    from tests.s3.proxy import Proxy

    started = Proxy(server)
    yield started
    started.close()


@pytest.fixture
def place(server, in_a_place_of_its_own, monkeypatch):
    send_clients_to(server.endpoint, monkeypatch)
    return Place(server.endpoint)


@pytest.fixture
def proxy(shared_proxy, place, monkeypatch):
    """pointstamp goes through it, and `place` does not."""
    send_clients_to(shared_proxy.endpoint, monkeypatch)
    shared_proxy.requests, shared_proxy.faults_made = [], 0
    yield shared_proxy
    shared_proxy.heal()


class Place:
    """An empty prefix, as a plain client sees it."""

    def __init__(self, endpoint):
        import boto3

        self.client = boto3.client("s3", endpoint_url=endpoint)
        # No digits, which a test that looks for a status code in a message could find by chance.
        self.prefix = "".join(secrets.choice("bcdfgjkqvwxz") for _ in range(14)) + "/"

    def url(self, name=""):
        return f"s3://{BUCKET}/{self.prefix}{name}"

    def put(self, name, data):
        self.client.put_object(Bucket=BUCKET, Key=self.prefix + name, Body=data)
        return self.url(name)

    def get(self, name):
        return self.client.get_object(Bucket=BUCKET, Key=self.prefix + name)["Body"].read()

    def delete(self, name):
        self.client.delete_object(Bucket=BUCKET, Key=self.prefix + name)

    def names(self, under=""):
        pages = self.client.get_paginator("list_objects_v2").paginate(
            Bucket=BUCKET, Prefix=self.prefix + under
        )
        keys = [found["Key"] for page in pages for found in page.get("Contents", [])]
        return sorted(key.removeprefix(self.prefix + under) for key in keys)

    def unfinished_uploads(self):
        uploads = self.client.list_multipart_uploads(Bucket=BUCKET).get("Uploads", [])
        return [upload["Key"] for upload in uploads if upload["Key"].startswith(self.prefix)]
