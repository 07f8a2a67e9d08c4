"""Who gets through an agent's port, and what a link between nodes carries."""

import os
import pickle
import queue
import socket
import struct
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from zlib import crc32

import pytest

from pointstamp.errors import JobError
from pointstamp.nodes import handshake, listener, tcp_link
from pointstamp.nodes.credentials import Credentials
from pointstamp.nodes.handshake import MAGIC, Address, Greeting, Purpose, dial
from pointstamp.nodes.line import BROKEN, SILENT, Line
from pointstamp.nodes.listener import Listener
from pointstamp.nodes.tcp_link import LARGEST_FRAME, TcpLink

PLAIN = Credentials.new(tls=False)
GREETING = Greeting(1, Purpose.PEER, 0, 1)


@pytest.fixture
def orders():
    return queue.SimpleQueue()


@pytest.fixture
def port(orders):
    with closing(Listener("127.0.0.1", PLAIN.secret, lambda *run: orders.put(run))) as opened:
        yield opened


@pytest.fixture
def pair(port):
    """The two ends of an authenticated connection."""
    with dial(port.address, PLAIN.secret, GREETING, 30) as one, port.take(GREETING, 30) as other:
        yield one, other


def linked(pair, callers, callees):
    with ThreadPoolExecutor() as pool:
        return list(pool.map(TcpLink, pair, [callers, callees], [True, False]))


def read_to_end(connection):
    received = b""
    with suppress(ConnectionError):
        while more := connection.recv(4096):
            received += more
    return received


def with_tls():
    return Credentials.new(tls=True)


def test_a_caller_with_another_secret_is_turned_away(port, orders):
    with pytest.raises(ConnectionError):
        dial(port.address, Credentials.new(tls=False).secret, Greeting(1, Purpose.ORDERS), 30)
    assert orders.empty()
    with dial(port.address, PLAIN.secret, Greeting(2, Purpose.ORDERS), 30):
        run, connection = orders.get(timeout=30)
        connection.close()
    assert run == 2


def test_a_callee_without_the_secret_is_not_believed():
    def pretend():
        with server.accept()[0] as connection:
            connection.sendall(MAGIC + bytes(32))
            reply = connection.recv(4096)
            connection.sendall(reply[-32:])  # The caller's own proof.

    with socket.create_server(("127.0.0.1", 0)) as server, ThreadPoolExecutor() as pool:
        pool.submit(pretend)
        with pytest.raises(ConnectionError, match="does not know this job's secret"):
            dial(Address(*server.getsockname()), PLAIN.secret, GREETING, 30)


def test_an_answer_is_good_for_one_connection_only(port):
    with socket.create_connection(port.address) as first:
        opening = first.recv(4096)
        reply = bytes(32) + struct.pack("<IBHH", *GREETING)
        answer = reply + handshake._proof(PLAIN.secret, b"caller", opening + reply)
        first.sendall(answer)
        port.take(GREETING, 30).close()
    with socket.create_connection(port.address) as second:
        second.sendall(answer)
        assert len(read_to_end(second)) == len(opening)
    with pytest.raises(TimeoutError):
        port.take(GREETING, 0)


class Marking:
    def __init__(self, folder):
        self.folder = folder

    def __reduce__(self):
        return os.mkdir, (self.folder,)


def test_a_frame_from_a_stranger_is_not_unpickled(port, tmp_path):
    header = pickle.dumps(Marking(str(tmp_path / "unpickled")))
    with socket.create_connection(port.address) as stranger:
        stranger.sendall(struct.pack("<IQq", len(header), 0, -1) + header)
        read_to_end(stranger)
    assert not (tmp_path / "unpickled").exists()
    pickle.loads(header)
    assert (tmp_path / "unpickled").exists()


def test_callers_who_say_nothing_do_not_keep_the_job_out(port, monkeypatch):
    monkeypatch.setattr(listener, "_MOST_HANDSHAKES", 2)
    idlers = [socket.create_connection(port.address) for _ in range(5)]
    with dial(port.address, PLAIN.secret, GREETING, 30), port.take(GREETING, 30):
        idlers[0].settimeout(5)
        assert len(read_to_end(idlers[0])) <= len(MAGIC) + 32
    for idler in idlers:
        idler.close()


def test_nobody_from_an_ended_run_gets_through(port):
    port.end_run(GREETING.run)
    with dial(port.address, PLAIN.secret, GREETING, 30) as zombie:
        assert read_to_end(zombie) == b""


@pytest.mark.parametrize("tls", [False, True])
def test_frames_of_every_size_arrive_whole_and_in_order(pair, tls):
    credentials = with_tls() if tls else PLAIN
    sender, receiver = linked(pair, credentials, credentials)
    sizes = 0, 1, 16_383, 16_384, 262_144, 9_000_001, 3
    sent = [(("data", size), os.urandom(size)) for size in sizes]
    for frame in sent:
        sender.send(*frame)
    received = []
    with ThreadPoolExecutor() as pool:
        pool.submit(lambda: (sender.flush(), tcp_link.hang_up(pair[0])))
        while frames := receiver.receive():
            received += frames
    assert received == sent
    sender.close()
    receiver.close()


@pytest.mark.parametrize("tls", [False, True])
def test_what_is_sent_to_an_end_that_has_gone_is_dropped(pair, tls):
    credentials = with_tls() if tls else PLAIN
    sender, receiver = linked(pair, credentials, credentials)
    receiver.close()
    for _ in range(20):
        sender.send(("data",), bytes(100_000))
        sender.flush()
    assert sender.receive() == []
    assert sender.is_closed
    sender.close()


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux is asked to make room")
def test_a_worker_that_is_busy_has_room_for_a_large_batch(pair):
    for end in pair:
        assert end.getsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF) > 1 << 20


def test_tls_hides_the_records(pair):
    credentials = with_tls()
    sender, receiver = linked(pair, credentials, credentials)
    sender.send(("data",), b"plain to see" * 10)
    pair[1].settimeout(30)
    on_the_wire = pair[1].recv(4096)
    assert len(on_the_wire) > 120
    assert b"plain to see" not in on_the_wire
    sender.close()
    receiver.close()


def test_tls_refuses_another_jobs_certificate(pair):
    with pytest.raises(OSError, match="certificate"):
        linked(pair, with_tls(), with_tls())


def test_a_frame_past_the_limit_is_neither_sent_nor_awaited(pair, monkeypatch):
    breaks = []
    link = TcpLink(pair[1], PLAIN, is_caller=False, on_break=lambda: breaks.append("broken"))
    lengths = struct.pack("<IQQ", 1, LARGEST_FRAME, 0)
    pair[0].sendall(lengths + struct.pack("<I", crc32(lengths)))
    assert link.receive() == []
    assert breaks == ["broken"]
    monkeypatch.setattr(tcp_link, "LARGEST_FRAME", 1_000_000)
    with pytest.raises(JobError, match="the limit is 1,000,000"):
        link.send(("data",), bytes(1_000_000))


def test_a_line_tells_silence_from_a_break(pair):
    heard = queue.SimpleQueue()
    Line(TcpLink(pair[0], PLAIN, is_caller=True), 0.3, heard.put).start()
    assert heard.get(timeout=30) == SILENT
    Line(TcpLink(pair[1], PLAIN, is_caller=False), 30, heard.put).start()
    assert heard.get(timeout=30) == BROKEN


def test_heartbeats_keep_a_quiet_line_open(pair):
    heard = queue.SimpleQueue()
    lines = [Line(link, 1, heard.put) for link in linked(pair, PLAIN, PLAIN)]
    for line in lines:
        line.start()
    with pytest.raises(queue.Empty):
        heard.get(timeout=1.5)
    lines[0].send(("hello",))
    assert heard.get(timeout=30) == ("hello",)
    lines[0].close()
    assert heard.get(timeout=30) == BROKEN
