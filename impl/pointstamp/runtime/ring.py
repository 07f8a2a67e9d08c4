"""Shared memory between two processes, for bodies too large to copy through a socket."""

import mmap

from pointstamp.runtime.codec import Body


class Rings:
    """One circular buffer in each direction. The two ends are sides 0 and 1.

    Positions travel on the socket, which also orders the reads and writes of the memory.
    """

    def __init__(self, descriptor: int, side: int) -> None:
        self._memory = mmap.mmap(descriptor, 0)
        self._capacity = len(self._memory) // 2
        self._outgoing = side * self._capacity
        self._incoming = (1 - side) * self._capacity
        self._written = 0
        self._released = 0

    def put(self, body: Body) -> int | None:
        """Copy a body in and return its position, or None if there is no room for it."""
        if self._released == self._written:
            # Starting an empty ring again at its front keeps few pages in use.
            self._released = self._written = self._next_lap()
        position = self._written
        if position % self._capacity + len(body) > self._capacity:
            position = self._next_lap()
        if position + len(body) - self._released > self._capacity:
            return None
        start = self._outgoing + position % self._capacity
        self._memory[start : start + len(body)] = body
        self._written = position + len(body)
        return position

    def release(self, position: int) -> None:
        """The other side has copied out everything before this position."""
        self._released = position

    def get(self, position: int, length: int) -> bytes:
        start = self._incoming + position % self._capacity
        return self._memory[start : start + length]

    def close(self) -> None:
        self._memory.close()

    def _next_lap(self) -> int:
        return self._written + -self._written % self._capacity
