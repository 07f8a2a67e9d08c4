"""The trace of workers on other machines.

A node that dies takes its buffers with it, while others may have received what it sent. So a
worker goes on from a step only when the supervisor has that step's line.
"""

import threading
from collections.abc import Sequence

from pointstamp.runtime.link import Link
from pointstamp.runtime.waiting import Waiter
from pointstamp.tracing.pipes import LogWriter


def writer_over(link: Link) -> LogWriter:
    def write(line: bytes) -> None:
        link.send(("line",), line)
        link.receive()

    return write


class LogReceiver:
    def __init__(self, links: Sequence[Link], write: LogWriter) -> None:
        self._links = links
        self._write = write
        self._waiter = Waiter(links)
        self._is_closing = False
        self._thread = threading.Thread(target=self._copy, name="pointstamp-trace", daemon=True)
        self._thread.start()

    def close(self) -> None:
        """No line is written once this has returned."""
        self._is_closing = True
        self._waiter.wake()
        self._thread.join()
        self._waiter.close()
        for link in self._links:
            link.close()

    def _copy(self) -> None:
        while not self._is_closing:
            for link in self._waiter.wait():
                for _, line in link.read():
                    self._write(bytes(line))
                    link.send(("kept",))
