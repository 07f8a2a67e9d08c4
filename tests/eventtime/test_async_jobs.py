"""The async map in real processes, against an HTTP server on loopback."""

import asyncio
import os
import signal
import threading
import time
from collections import Counter
from contextlib import asynccontextmanager, suppress
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

import pointstamp as ps
from tests.eventtime.helpers import everything
from tests.recovery.processes import Process, until


class Squares(BaseHTTPRequestHandler):
    def do_GET(self):
        server = self.server
        _, caller, number = self.path.split("/")
        with server.lock:
            server.requests[int(number)] += 1
            is_refused = int(number) % 50 == 7 and server.requests[int(number)] == 1
            server.in_flight[caller] += 1
            server.most[caller] = max(server.most[caller], server.in_flight[caller])
            server.lock.notify_all()
            # A caller's first requests are answered once it has shown its concurrency.
            server.lock.wait_for(lambda: server.most[caller] >= server.awaited, 20)
        time.sleep(0.005)
        with server.lock:
            server.in_flight[caller] -= 1
        with suppress(ConnectionError):
            self.send_response(503 if is_refused else 200)
            self.end_headers()
            self.wfile.write(b"%d" % int(number) ** 2)

    def log_message(self, *arguments):
        pass


class Server(ThreadingHTTPServer):
    request_queue_size = 128


@pytest.fixture
def server():
    with Server(("127.0.0.1", 0), Squares) as server:
        server.lock, server.awaited = threading.Condition(), 1
        server.requests, server.in_flight, server.most = Counter(), Counter(), Counter()
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        yield server
        server.shutdown()


@asynccontextmanager
async def session(port, folder):
    async def get(number):
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        writer.write(f"GET /{os.getpid()}/{number} HTTP/1.0\r\n\r\n".encode())
        head, _, body = (await reader.read()).partition(b"\r\n\r\n")
        writer.close()
        if head.split()[1] != b"200":
            raise OSError(head.splitlines()[0])
        return int(body)

    (folder / f"opened {os.getpid()}").touch(exist_ok=False)
    yield get
    (folder / f"closed {os.getpid()}").touch()


async def square(number, get):
    return number, await get(number)


def squaring(server, folder, function=square):
    flow, client = ps.Dataflow(), partial(session, server.server_port, folder)
    squares = flow.input("in").map_async(function, concurrency=6, retries=1, client=client)
    squares.output("out")
    return flow


def test_records_sent_one_by_one_fill_the_lanes_of_each_worker(server, tmp_path):
    async def main():
        with ps.start(squaring(server, tmp_path), workers=2) as job:
            for number in range(120):
                job.input("in").send(number)
            return job.close()

    server.awaited = 6
    assert sorted(asyncio.run(main())["out"][0]) == [(n, n * n) for n in range(120)]
    assert list(server.most.values()) == [6, 6]
    assert server.requests == {n: 1 + (n % 50 == 7) for n in range(120)}
    assert Counter(path.name.split()[0] for path in tmp_path.iterdir())["opened"] == 2
    assert len(list(tmp_path.glob("closed *"))) == 2


def test_a_crash_repeats_only_the_calls_since_the_checkpoint_and_no_result(server, tmp_path):
    async def fatal(number, get):
        result = await square(number, get)
        if number == 70 and not (tmp_path / "killed").exists():
            (tmp_path / "killed").touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return result

    flow, options = squaring(server, tmp_path, fatal), {"checkpoint_dir": tmp_path / "saved"}
    with ps.start(flow, workers=1, **options) as job:
        job.input("in").send_epoch(range(10, 40))
        assert job.probe("out").wait(0, 60)
        job.input("in").send_batch(range(40, 50))  # These wait in the operator, or before it.
        job.stop()
        first = job.wait()
    with ps.start(flow, workers=2, **options) as job:
        job.input("in").send_epoch(range(50, 80))
        second = job.close()
    squares = everything(first["out"]) + everything(second["out"])
    assert sorted(squares) == [(n, n * n) for n in range(10, 80)]
    assert (second.restarts, server.requests[70]) == (1, 2)
    assert {server.requests[n] for n in range(10, 40)} == {1}


class Tally(ps.Vertex):
    def on_recv(self, port, key, time):
        counts = self.context.keyed_state("counts")
        counts[key] = counts.get(key, 0) + 1


def test_waiting_records_are_not_parted_from_the_state_for_their_keys(tmp_path):
    flow = ps.Dataflow()
    keys = flow.input("in").exchange(abs)
    keys.map_async(partial(asyncio.sleep, 0), name="fetch").apply(Tally).output("out")
    keys.inspect(lambda key: (tmp_path / "came").touch()).output("seen")
    with ps.start(flow, checkpoint_dir=tmp_path / "saved") as job:
        job.input("in").send(1)
        until((tmp_path / "came").exists)
        job.stop()
        job.wait()
    with pytest.raises(ps.CheckpointError, match=r"'fetch' cannot move .* exchange them after it"):
        ps.start(flow, workers=2, checkpoint_dir=tmp_path / "saved").close()


def test_a_long_run_of_short_calls_is_not_a_hung_worker(tmp_path):
    flow = ps.Dataflow()
    flow.input("in").map_async(asyncio.sleep, concurrency=1).output("out")
    result = ps.run(flow, {"in": [[0.1] * 20]}, checkpoint_dir=tmp_path, hang_timeout=1)
    assert (result.restarts, len(result["out"][0])) == (0, 20)


STUCK = """
import asyncio, pathlib
import pointstamp as ps

async def stuck(record):
    pathlib.Path("called").touch()
    await asyncio.sleep(600)

flow = ps.Dataflow()
flow.input("in").map_async(stuck).output("out")
ps.run(flow, {"in": [[1]]})
"""


def test_ctrl_c_does_not_wait_for_the_calls(tmp_path):
    process = Process(["-c", STUCK], tmp_path)
    try:
        process.until((tmp_path / "called").exists)
        process.signal_all(signal.SIGINT)
        assert process.wait() == -signal.SIGINT
    finally:
        process.signal_all(signal.SIGKILL)
