"""Requests over real sockets, to a server that the test has started."""

from contextlib import closing
from http.client import HTTPConnection
from typing import NamedTuple


class Answer(NamedTuple):
    status: int
    headers: dict
    text: str


def request(port, path, headers=None, body=None):
    with closing(HTTPConnection("127.0.0.1", port, timeout=20)) as connection:
        connection.request("GET" if body is None else "POST", path, body, headers or {})
        response = connection.getresponse()
        return Answer(response.status, dict(response.headers), response.read().decode())
