"""The real command, over real sockets. What a browser makes of the answers is in tests/browser."""

import json
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import pytest

from tests.checker.web.client import request

FLOW = """
import time
import pointstamp as ps

flow = ps.Dataflow()
flow.input("in", sample=[[0, 60]]).map(lambda seconds: time.sleep(seconds)).output("out")
"""


class Tab:
    def __init__(self, url):
        self.port, self.query = urlsplit(url).port, urlsplit(url).query

    def ask(self, path, body=None):
        answer = request(self.port, f"{path}?{self.query}", body=body)
        return answer.status, json.loads(answer.text)

    def run(self, command, argument=None, version=None):
        version = self.ask("/version")[1] if version is None else version
        asked = {"command": command, "argument": argument, "version": version}
        return self.ask("/command", json.dumps(asked))


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    file = tmp_path_factory.mktemp("served") / "sleepy.py"
    file.write_text(FLOW)
    options = ["--no-browser", "--callback-seconds", "1"]
    command = [sys.executable, "-m", "pointstamp", "explore", file, *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        yield Tab(process.stdout.readline().strip())
        process.send_signal(signal.SIGINT)
    assert process.returncode == 130


@pytest.fixture
def tab(server):
    server.run("goTo", 0)
    return server


@pytest.mark.parametrize("path", ["/", "/state", "/version", "/command", "/schedule", "/replay"])
def test_every_route_needs_the_token(tab, path):
    assert request(tab.port, path).status == request(tab.port, path, body="{}").status == 401


@pytest.mark.parametrize(
    ("command", "argument", "problem"),
    [
        ("save", "run.json", "there is no command 'save'"),
        ("__init__", "flow.py", "there is no command"),
        (["take"], None, "there is no command"),
        ("take", {"id": 1}, "take cannot be given"),
        ("take", "flush 0", "'flush 0' is not enabled at step 0"),
        ("goTo", True, "goTo cannot be given"),
        ("goTo", 10**30, "the step must be from 0"),
        ("setMutant", "os:system", "there is no mutant"),
        ("seek", "flow.py", "goal"),
    ],
)
def test_a_bad_command_is_refused_and_changes_nothing(tab, command, argument, problem):
    _, before = tab.ask("/state")
    status, answer = tab.run(command, argument)
    assert status == 400
    assert problem in answer["problem"]
    assert {**tab.ask("/state")[1], "version": before["version"]} == before


@pytest.mark.parametrize("body", ["", "[]", b"\x80\x04N.", "[" * 100_000], ids=len)
def test_a_body_that_is_no_json_object_is_refused(tab, body):
    assert tab.ask("/command", body) == (400, {"problem": "a request must be a JSON object"})


def test_of_several_tabs_that_act_on_one_view_only_one_is_obeyed(tab):
    _, version = tab.ask("/version")
    with ThreadPoolExecutor(4) as tabs:
        answers = tabs.map(lambda _: tab.run("take", "feed 0 input(in)", version), range(4))
        assert sorted(status for status, _ in answers) == [200, 409, 409, 409]
    assert tab.ask("/state")[1]["view"]["step"] == 1


def test_a_callback_that_sleeps_fails_its_run_and_the_server_goes_on(tab):
    _, fed = tab.run("take", "feed 1 input(in)")
    (receive,) = [each["id"] for each in fed["view"]["actions"] if each["kind"] == "receive"]
    _, stuck = tab.run("take", receive)
    assert "had not returned after 1 s" in stuck["view"]["violations"][0]["explanation"]
    assert (stuck["kept"], [row["id"] for row in stuck["timeline"]]) == (1, [receive])
    assert tab.run("undo")[1]["view"]["status"] == "running"


def test_a_busy_port_is_named(cli):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        result = cli("explore", "even-min", "--no-browser", "--port", port)
    assert result.exit_code == 2
    assert f"cannot listen on port {port}: it is in use" in result.stderr
