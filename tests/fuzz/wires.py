"""Cases for what processes send each other: frames on one machine, and between machines."""

import hmac
import os
import pickle
import struct
from contextlib import closing
from unittest import mock

from pointstamp.nodes import handshake
from pointstamp.nodes.credentials import Credentials
from pointstamp.nodes.tcp_link import TcpLink
from pointstamp.runtime.anonymous import anonymous_file
from pointstamp.runtime.link import Link
from pointstamp.runtime.ring import Rings
from tests.fuzz.judging import refused
from tests.fuzz.mutation import damaged, pieces, shuffled

SECRET = b"s" * 32


class Tape:
    """Stands for a socket. It keeps what is sent, and plays back what it is given."""

    def __init__(self, arriving=()):
        self.sent, self.arriving = [], list(arriving)

    def send(self, data):
        self.sent.append(bytes(data))
        return len(data)

    def recv(self, most):
        piece = self.arriving.pop(0) if self.arriving else b""
        self.arriving[:0] = [piece[most:]] if piece[most:] else []
        return piece[:most]

    def recv_into(self, buffer):
        piece = self.recv(len(buffer))
        buffer[: len(piece)] = piece
        return len(piece)

    def shutdown(self, how):
        self.arriving = []

    def _ignore(self, *_):
        pass

    setblocking = settimeout = setsockopt = close = _ignore


def _frames(chance):
    sizes = [chance.choice([0, 0, 1, 100, 5000, 40_000]) for _ in range(chance.randint(1, 8))]
    return [(("data", n, (n, (1, 2))), bytes([n + 1]) * size) for n, size in enumerate(sizes)]


def _read_to_the_end(link):
    frames = []
    while not link.is_closed:
        frames += link.read()
    return frames


def local_link(chance, folder):
    """The kernel changes no byte. But reads split frames, and a process may die within one."""
    frames, tape, memory = _frames(chance), Tape(), anonymous_file(2 * 100_000)
    with closing(Link(tape, Rings(memory, 0))) as sender:
        for frame in frames:
            sender.send(*frame)
    whole = b"".join(tape.sent)
    kept = whole[: chance.choice([len(whole), chance.randint(0, len(whole))])]
    with closing(Link(Tape(pieces(chance, kept)), Rings(memory, 1))) as receiver:
        os.close(memory)
        received = _read_to_the_end(receiver)
    complete = sum(len(b"".join(tape.sent[: n + 1])) <= len(kept) for n in range(len(frames)))
    assert received == frames[:complete]
    return "read" if kept == whole else "cut short"


def node_link(chance, folder):
    """It gives the frames before the damage, no other, and then says that the link has broken."""
    frames, tape, breaks = _frames(chance), Tape(), []
    sender = TcpLink(tape, Credentials(SECRET, None), is_caller=True)
    for frame in frames:
        sender.send(*frame)
    whole = b"".join(tape.sent)
    moved = b"".join(shuffled(chance, tape.sent))
    arriving = chance.choice([whole, moved, *[damaged(chance, whole)] * 4])
    receiver = TcpLink(
        Tape(pieces(chance, arriving)), Credentials(SECRET, None), False, lambda: breaks.append(1)
    )
    with mock.patch("pickle.loads", _only_if_among(whole)):
        received = _read_to_the_end(receiver)
    intact = sum(arriving.startswith(b"".join(tape.sent[: n + 1])) for n in range(len(frames)))
    assert received == frames[:intact]
    assert breaks
    return "read" if intact == len(frames) else "refused"


def _only_if_among(sent, loads=pickle.loads):
    def load(pickled):
        assert bytes(pickled) in sent and pickled[-1:] == b".", "damaged bytes were to be unpickled"
        return loads(pickled)

    return load


def node_greeting(chance, folder):
    greeting, tape, replies = handshake.Greeting(7, 4, 1, 2), Tape(), []

    def reply_to(opening):
        if not replies:
            reply = bytes(range(32)) + struct.pack("<IBHH", *greeting)
            reply += hmac.digest(SECRET, b"caller" + opening + reply, "sha256")
            replies.extend([reply, chance.choice([reply, *[damaged(chance, reply)] * 5])])
            tape.arriving = pieces(chance, replies[1])

    tape.sendall = reply_to
    try:
        answered = handshake.answer(tape, SECRET, timeout=600)
    except ConnectionError as error:
        assert not replies[1].startswith(replies[0])
        return refused(error, "secret", "hung up")
    assert replies[1].startswith(replies[0]) and answered == greeting
    return "read"
