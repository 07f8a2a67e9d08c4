"""Each mistake is found at the start, in whichever role the URL has."""

import socket

import pytest
from click.testing import CliRunner

from pointstamp.cli.main import main
from pointstamp.io.s3 import connection
from tests.s3 import proxy as faults
from tests.s3.conftest import send_clients_to
from tests.s3.server import ACCESS_KEY, SECRET_KEY

ROLES = {
    "input": "--input in={}in.txt",
    "output": "--input in=in.txt --output whole={}out.txt",
    "parts": "--input in=in.txt --output parts={}out/",
    "committed output": "--input in=in.txt --output whole={}out.txt --checkpoint-dir local",
    "checkpoints": "--input in=in.txt --checkpoint-dir {}job",
}


@pytest.fixture(params=ROLES)
def refusal(request, tmp_path):
    (tmp_path / "in.txt").write_text("1\n")

    def run(prefix):
        arguments = ROLES[request.param].format(prefix).split()
        result = CliRunner().invoke(main, ["run", "tests.s3.jobs:flow", *arguments])
        assert result.exit_code == 2, result.output
        assert result.output.count("\n") == 1
        assert not any(secret in result.output for secret in (ACCESS_KEY, SECRET_KEY, "hunter2"))
        return result.output

    return run


def test_no_such_bucket(refusal, place):
    assert "there is no such bucket" in refusal("s3://absent/")


@pytest.mark.parametrize(
    ("variables", "cause"),
    [
        ({"AWS_ACCESS_KEY_ID": "hunter2"}, "the access key is not known"),
        ({"AWS_SECRET_ACCESS_KEY": "hunter2"}, "the secret key does not match"),
        ({"AWS_ACCESS_KEY_ID": "", "AWS_SECRET_ACCESS_KEY": ""}, "there are no credentials"),
        ({"AWS_ACCESS_KEY_ID": "hunter2\n"}, "ends with a space or a line break"),
        ({"AWS_PROFILE": "absent"}, "profile (absent) could not be found"),
        ({"AWS_ENDPOINT_URL_S3": "id:hunter2@127.0.0.1"}, "endpoint or the region is malformed"),
        ({"POINTSTAMP_S3_PATIENCE": "long"}, "must be a number of seconds"),
    ],
)
def test_a_wrong_configuration(refusal, place, monkeypatch, variables, cause):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    assert cause in refusal(place.url())


def test_an_endpoint_that_cannot_be_reached(refusal, monkeypatch):
    monkeypatch.setattr(connection, "_PATIENCE_AT_START", 0.1)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = "{}:{}".format(*closed.getsockname())
        send_clients_to(f"http://{address}", monkeypatch)
        assert f"{address} cannot be reached" in refusal("s3://bucket/")


def test_access_that_is_denied(refusal, place, proxy):
    proxy.inject(faults.refuse(403, "AccessDenied"))
    assert "access is denied" in refusal(place.url())


@pytest.mark.parametrize("refusal", ["committed output", "checkpoints"], indirect=True)
def test_a_store_that_ignores_conditions(refusal, place, proxy):
    proxy.inject(faults.ignore_the_condition)
    assert "ignores conditional writes" in refusal(place.url())
    assert place.names() == []


@pytest.mark.parametrize("refusal", ["input"], indirect=True)
def test_no_such_key(refusal, place):
    assert f"{place.url('in.txt')}: there is no such object" in refusal(place.url())


@pytest.mark.parametrize("refusal", ["checkpoints"], indirect=True)
def test_a_prefix_that_holds_other_objects(refusal, place):
    place.put("job/notes/a.txt", b"")
    assert "holds no checkpoint, but other files: 'notes/'" in refusal(place.url())


def test_an_input_that_is_throttled_from_the_first_request_is_waited_for(place, proxy, monkeypatch):
    monkeypatch.setattr(connection, "_PATIENCE_AT_START", 0)
    proxy.inject(faults.refuse(503, "SlowDown"), "HEAD", times=2)
    arguments = "run", "wordcount", f"--input=lines={place.url('absent.txt')}"
    assert "503" not in CliRunner().invoke(main, arguments).output
    assert len(proxy.seen("HEAD", "absent.txt")) > 2
