import errno
import gc
import os
import socket
import threading
from contextlib import closing
from http.client import HTTPConnection

import flask
import psutil
import pytest

from pointstamp import InputError
from pointstamp_checker.web import Server
from tests.checker.web.client import request

TOKEN = "a-token-for-the-tests"
BEARER = {"Authorization": f"Bearer {TOKEN}"}


def application(folder=None):
    app = flask.Flask(__name__, static_folder=folder, static_url_path="/static")
    app.add_url_rule("/", "page", lambda: "secret")
    app.add_url_rule("/link", "link", lambda: flask.url_for("static", filename="page.js"))
    app.add_url_rule("/size", "size", lambda: str(len(flask.request.data)), methods=["POST"])
    return app


@pytest.fixture(scope="module")
def port(tmp_path_factory):
    folder = tmp_path_factory.mktemp("static")
    (folder / "page.js").write_text("secret")
    with Server(application(folder), token=TOKEN, most_body_bytes=100) as server:
        yield server.port


def test_the_token_is_taken_from_the_query_or_as_a_bearer(port):
    assert request(port, f"/?token={TOKEN}").text == "secret"
    assert request(port, "/", BEARER).text == "secret"


@pytest.mark.parametrize("path", ["/", "/static/page.js", "/missing"])
@pytest.mark.parametrize("query", ["", "?token=", f"?token={TOKEN[:-1]}", "?token=%C3%A9%FF"])
def test_nothing_is_served_without_the_token(port, path, query):
    answer = request(port, path + query)
    assert answer.status == 401
    assert "secret" not in answer.text


def test_a_wrong_bearer_is_refused(port):
    assert request(port, "/", {"Authorization": "Bearer é"}).status == 401


def test_links_carry_the_token(port):
    assert request(port, request(port, "/link", BEARER).text).text == "secret"


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:9"}, 200),
        ({"Host": "localhost:9", "Origin": "http://localhost:9"}, 200),
        ({"Host": "elsewhere.example"}, 403),
        ({"Host": "localhost.elsewhere.example"}, 403),
        ({"Host": ""}, 403),
        ({"Origin": "http://elsewhere.example"}, 403),
        ({"Origin": "null"}, 403),
        ({"Host": "localhost:9", "Origin": "http://localhost:10"}, 403),
    ],
)
def test_host_and_origin_are_checked_even_with_the_token(port, headers, status):
    assert request(port, "/", BEARER | headers).status == status


@pytest.mark.parametrize(("path", "headers"), [("/", BEARER), ("/missing", BEARER), ("/", {})])
def test_pages_errors_and_refusals_have_the_protective_headers(port, path, headers):
    headers = request(port, path, headers).headers
    assert headers["Content-Security-Policy"].startswith("default-src 'none'")
    assert "unsafe" not in headers["Content-Security-Policy"]
    assert headers["Referrer-Policy"] == "no-referrer"
    assert headers["X-Content-Type-Options"] == "nosniff"


def test_a_body_may_reach_the_limit_and_not_pass_it(port):
    assert request(port, "/size", BEARER, b"x" * 100).text == "100"
    assert request(port, "/size", BEARER, b"x" * 101).status == 413


def test_it_listens_on_loopback_alone(port):
    sockets = [each for each in psutil.Process().net_connections() if each.status == "LISTEN"]
    assert [each.laddr.ip for each in sockets if each.laddr.port == port] == ["127.0.0.1"]


def test_a_busy_port_is_bad_input(port):
    with pytest.raises(InputError, match=f"port {port}: it is in use"):
        Server(application(), port)


def test_a_forbidden_port_is_bad_input(monkeypatch):
    def refuse(address):
        raise OSError(errno.EACCES, os.strerror(errno.EACCES))

    monkeypatch.setattr(socket, "create_server", refuse)
    with pytest.raises(InputError, match="port 80: this user may not use it"):
        Server(application(), 80)


@pytest.mark.parametrize("options", [{"port": 65536}, {"port": "80"}, {"token": ""}])
def test_a_bad_port_or_a_weak_token_is_refused(options):
    with pytest.raises(InputError, match="must be"):
        Server(application(), **options)


def test_stopping_ends_the_foreground_and_frees_the_port_though_a_client_stays(capfd, caplog):
    server = Server(application())
    foreground = threading.Thread(target=server.serve)
    foreground.start()
    with closing(HTTPConnection("127.0.0.1", server.port, timeout=20)) as connection:
        connection.request("GET", f"/?token={server.token}")
        assert connection.getresponse().read() == b"secret"
        server.stop()
        foreground.join(20)
        assert not foreground.is_alive()
        assert connection.sock.recv(1) == b""
    successor = Server(application(), server.port)
    successor.stop()
    assert successor.token != server.token
    assert capfd.readouterr() == ("", "")
    assert not caplog.records


@pytest.mark.parametrize("path", ["/large", "/static/large.js"])
def test_stopping_closes_the_files_of_an_answer_that_is_under_way(path, tmp_path):
    large = bytes(12 << 20)  # More than the sockets hold, and than Waitress keeps in memory.
    (tmp_path / "large.js").write_bytes(large)
    app = application(tmp_path)
    app.add_url_rule("/large", "large", lambda: large)
    before = psutil.Process().num_fds()
    server = Server(app, token=TOKEN)
    with closing(HTTPConnection("127.0.0.1", server.port)) as connection, server:
        connection.request("GET", path, headers=BEARER)
        answer = connection.getresponse()
        assert answer.read(10) == large[:10]
    answer.close()
    gc.collect()  # A file that was left open warns now, which is an error.
    assert psutil.Process().num_fds() <= before


def test_stopping_leaves_no_file_of_a_request_that_is_under_way():
    before = psutil.Process().num_fds()
    server = Server(application(), token=TOKEN, most_body_bytes=32 << 20)
    with closing(HTTPConnection("127.0.0.1", server.port)) as connection, server:
        headers = BEARER | {"Content-Length": str(32 << 20)}
        connection.request("POST", "/size", bytes(24 << 20), headers)
    gc.collect()
    assert psutil.Process().num_fds() <= before
