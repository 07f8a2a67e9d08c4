"""How the two ends of a connection show each other that they know the job's secret.

Each sends a fresh challenge, and the other answers with a keyed hash of both challenges and the
greeting. The secret never travels, and a recording is of no use on another connection. Every
message has a fixed length, and nothing is unpickled.
"""

import hmac
import secrets
import socket
import struct
import sys
from enum import IntEnum
from time import monotonic
from typing import NamedTuple

MAGIC = b"pointstamp-node 1\n"

_CHALLENGE_BYTES = _PROOF_BYTES = 32
_GREETING = struct.Struct("<IBHH")
_WINDOW_BYTES = 4 << 20


class Purpose(IntEnum):
    ORDERS = 0
    """From the supervisor to an agent."""
    NEIGHBOUR = 1
    """From one agent to another, for heartbeats."""
    SUPERVISOR = 2
    """From the supervisor to a worker."""
    LOG = 3
    """From the supervisor to a worker, for its part of a trace."""
    PEER = 4
    """From one worker to another."""


class Greeting(NamedTuple):
    """What a connection is for. The two ends are workers or nodes, as the purpose has it."""

    run: int
    purpose: int
    caller: int = 0
    callee: int = 0


class Address(NamedTuple):
    host: str
    port: int


def dial(address: Address, secret: bytes, greeting: Greeting, timeout: float) -> socket.socket:
    """Raises `OSError` unless an agent of this job has answered in time."""
    deadline = monotonic() + timeout
    connection = socket.create_connection(address, timeout)
    try:
        _tune(connection)
        opening = _read(connection, len(MAGIC) + _CHALLENGE_BYTES, deadline)
        if not opening.startswith(MAGIC):
            raise ConnectionError("what listens there is not an agent of pointstamp")
        reply = secrets.token_bytes(_CHALLENGE_BYTES) + _GREETING.pack(*greeting)
        connection.sendall(reply + _proof(secret, b"caller", opening + reply))
        _check(_read(connection, _PROOF_BYTES, deadline), secret, b"callee", opening + reply)
    except BaseException:
        connection.close()
        raise
    return connection


def answer(connection: socket.socket, secret: bytes, timeout: float) -> Greeting:
    """Raises `OSError` unless the caller is of this job."""
    deadline = monotonic() + timeout
    _tune(connection)
    opening = MAGIC + secrets.token_bytes(_CHALLENGE_BYTES)
    connection.sendall(opening)
    reply = _read(connection, _CHALLENGE_BYTES + _GREETING.size, deadline)
    _check(_read(connection, _PROOF_BYTES, deadline), secret, b"caller", opening + reply)
    connection.sendall(_proof(secret, b"callee", opening + reply))
    return Greeting(*_GREETING.unpack(reply[_CHALLENGE_BYTES:]))


def _proof(secret: bytes, role: bytes, transcript: bytes) -> bytes:
    # With the role in it, one side's proof cannot be played back to it as the other's.
    return hmac.digest(secret, role + transcript, "sha256")


def _check(proof: bytes, secret: bytes, role: bytes, transcript: bytes) -> None:
    if not hmac.compare_digest(proof, _proof(secret, role, transcript)):
        raise ConnectionError("the other end does not know this job's secret")


def _read(connection: socket.socket, length: int, deadline: float) -> bytes:
    received = b""
    while len(received) < length:
        if (left := deadline - monotonic()) <= 0:
            raise TimeoutError("timed out")
        connection.settimeout(left)
        if not (more := connection.recv(length - len(received))):
            raise ConnectionError("the other end hung up")
        received += more
    return received


def _tune(connection: socket.socket) -> None:
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    # Heartbeats travel on other connections, so a firewall would forget this one while it is idle.
    connection.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
    for name, value in ("TCP_KEEPIDLE", 10), ("TCP_KEEPINTVL", 5), ("TCP_KEEPCNT", 6):
        if hasattr(socket, name):
            connection.setsockopt(socket.IPPROTO_TCP, getattr(socket, name), value)
    if sys.platform == "linux":
        # A worker that computes reads nothing, and Linux grows a buffer only as it is read. It also
        # makes room for a low-water mark, and keeps that. SO_RCVBUF is mostly capped at 208 KiB.
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVLOWAT, _WINDOW_BYTES)
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVLOWAT, 1)
