"""Parts of flows that stop on purpose, until a test lets them go on."""

import threading
import time

import pointstamp as ps


def eventually(find, seconds=60):
    deadline = time.monotonic() + seconds
    while not (found := find()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return found


class Gate(ps.Vertex):
    """Passes records on. At the record "stop", it waits until a file exists."""

    def __init__(self, key):
        self.key = key

    def on_recv(self, port, record, at):
        while record == "stop" and not self.key.exists():
            time.sleep(0.01)
        self.send_by(0, record, at)


class BlockedSink(ps.Sink):
    def __init__(self):
        self.released = threading.Event()

    def write(self, epoch, records):
        self.released.wait()
