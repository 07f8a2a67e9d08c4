"""Sleeping until a link is ready, or another thread has something to say."""

import math
import os
import select
import socket
from collections.abc import Sequence
from contextlib import suppress
from time import monotonic

from pointstamp.runtime.link import Link

_SHORT_SECONDS = 0.0005
_LONGEST_SECONDS = 3600
_READ_OR_WRITE = select.POLLIN | select.POLLOUT


class Waiter:
    def __init__(self, links: Sequence[Link]) -> None:
        self._links = {link.fileno(): link for link in links}
        self._interests = dict.fromkeys(self._links, 0)
        self._alarm, self._bell = socket.socketpair()
        self._bell.setblocking(False)
        self._last_wait_was_short = False
        self._poller = select.poll()
        self._poller.register(self._alarm, select.POLLIN)

    def wake(self) -> None:
        """End the current wait, or the next one. Any thread may call this."""
        with suppress(OSError):  # The bell is already ringing, or nobody waits any more.
            self._bell.send(b"!")

    def wait(self, timeout: float = math.inf) -> list[Link]:
        """The links that can be read, or can write some of a backlog."""
        for descriptor, link in self._links.items():
            interest = 0 if link.is_closed else _READ_OR_WRITE if link.backlog else select.POLLIN
            if interest != self._interests[descriptor]:
                self._watch(descriptor, interest)
        ready = []
        for descriptor, _ in self._sleep(timeout) if timeout else self._poller.poll(0):
            if descriptor in self._links:
                ready.append(self._links[descriptor])
            else:
                self._alarm.recv(4096)
        return ready

    def close(self) -> None:
        self._alarm.close()
        self._bell.close()

    def _sleep(self, timeout: float) -> list[tuple[int, int]]:
        """Waking costs as much as a small epoch, so after a short wait, expect another and poll."""
        deadline = monotonic() + _SHORT_SECONDS
        while self._last_wait_was_short and monotonic() < deadline:
            if events := self._poller.poll(0):
                return events
            os.sched_yield()
        events = self._poller.poll(1000 * min(timeout, _LONGEST_SECONDS))
        self._last_wait_was_short = monotonic() < deadline
        return events

    def _watch(self, descriptor: int, interest: int) -> None:
        self._interests[descriptor] = interest
        if interest:
            self._poller.register(descriptor, interest)
        else:
            self._poller.unregister(descriptor)
